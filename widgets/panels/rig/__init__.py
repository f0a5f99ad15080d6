"""Known intrinsics and rigs."""
