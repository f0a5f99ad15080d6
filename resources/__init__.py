"""Shaders, style sheet and icon."""
