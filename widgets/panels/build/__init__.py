"""The main job: its steps, options and results."""
