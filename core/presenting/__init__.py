"""Camera paths and bookmarks."""
