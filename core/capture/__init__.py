"""Photos as they come off the camera."""
