"""Pretrained models, loaded by hub name or from a folder."""
