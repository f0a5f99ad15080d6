"""Finds where a scene is weak away from the captured path, and makes pictures to train it on there."""
