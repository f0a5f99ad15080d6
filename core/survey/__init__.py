"""A metric map from a flight, built cluster by cluster while its photos arrive."""
