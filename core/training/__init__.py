"""Fitting Gaussian splats to posed photos."""
