"""`mb connect`: give coding agents and git their rules, hooks and settings."""
