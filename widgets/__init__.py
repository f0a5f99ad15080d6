"""Qt and vispy parts of the window."""
