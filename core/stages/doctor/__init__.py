"""Checks of the installation, each in a process of its own."""
