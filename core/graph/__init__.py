"""From pixels to a verified match graph."""
