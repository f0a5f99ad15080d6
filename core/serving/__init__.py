"""Pictures on request, over HTTP."""
