"""Splat files, one module for each format. In memory, splats have the axes of the 3DGS PLY."""
