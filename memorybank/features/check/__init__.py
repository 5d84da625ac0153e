"""`mb check`: the gate for CI and commits, and `--repair`."""
