"""Generated scenes with true cameras and depth, drawn without the splat code."""
