"""Painting masks, and reviewing what is blurred."""
