"""Serving the scene to other programs."""
