"""What the panels share: one document, one selection, one job runner."""
