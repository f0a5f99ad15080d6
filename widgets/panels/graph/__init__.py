"""The match graph, as nodes and links and as a matrix."""
