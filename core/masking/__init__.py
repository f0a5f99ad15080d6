"""Masks and private regions: proposing them, carrying them from frame to frame, and blurring."""
