"""The guard: find what a commit had that is now neither live nor archived."""
