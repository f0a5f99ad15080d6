"""Thin steps that read a project, call the algorithms and write results."""
