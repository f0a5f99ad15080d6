"""Entry point: the command line and the main window."""
