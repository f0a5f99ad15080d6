"""Sequences, buckets and the pair rules that follow from them."""
