"""Fly off the path, mark what breaks, review its repair, and take rounds back."""
