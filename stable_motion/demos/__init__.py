"""Read and clean recordings."""
