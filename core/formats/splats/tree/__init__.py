"""The level-of-detail tree: pages of neighbouring splats, and above each two a page of their splats merged."""
