"""Docked panels. They never import each other."""
