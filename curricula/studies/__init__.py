"""Studies: many curricula and seeds, run anywhere, and compared with controls and intervals."""
