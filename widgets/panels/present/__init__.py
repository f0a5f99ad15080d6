"""Clean-up, camera paths, bookmarks and evaluation."""
