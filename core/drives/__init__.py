"""Drive logs: keyframes, LiDAR, and what moves."""
