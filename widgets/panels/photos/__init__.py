"""The list of photos, and what became of each."""
