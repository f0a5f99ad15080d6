"""The Alignment workspace: blocks, their fit, and the place of the site on the earth."""
