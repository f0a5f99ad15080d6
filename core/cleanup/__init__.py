"""Removing and moving splats by hand or by evidence, as steps that can be taken back."""
