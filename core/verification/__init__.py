"""Measures a calibration, judges it against limits, and writes the report."""
