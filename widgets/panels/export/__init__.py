"""Sends results to other tools."""
