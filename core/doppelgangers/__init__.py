"""Finds pairs of photos that match because two places look alike. See docs/doppelgangers.md."""
