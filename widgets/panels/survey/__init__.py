"""A flight's map as it grows, with the evidence for it and tools to measure it."""
