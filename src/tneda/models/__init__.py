"""What a solver fits to its parents and samples its children from."""
