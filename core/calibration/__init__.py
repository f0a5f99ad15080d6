"""From a match graph to posed cameras."""
