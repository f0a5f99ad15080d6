"""The tile rasteriser in numba, forward and backward."""
