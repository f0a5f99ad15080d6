"""The demo's guided tour of the workspaces."""
