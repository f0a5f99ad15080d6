"""Brings blocks into one frame, and that frame onto the earth."""
