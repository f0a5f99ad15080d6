"""The calibration report: findings, their evidence, and the limits behind the verdict."""
