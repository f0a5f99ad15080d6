"""The commands. Each loads its stage only when it runs, so the program starts quickly."""
