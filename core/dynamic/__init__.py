"""Moving scenes: clips on one clock, tracks across them, and the scaffold that carries the splats."""
