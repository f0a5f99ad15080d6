"""Splats to pixels."""
