"""Scores of renders against held-out photos."""
