"""The Capture workspace: what was shot, when and where, and which frames to use."""
