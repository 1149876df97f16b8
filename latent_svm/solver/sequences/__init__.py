"""The solver for sequences, whose rivals split into short detours from the true path."""
