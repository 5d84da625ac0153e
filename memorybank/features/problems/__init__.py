"""`mb problem`: a problem as a graph of events, and the rule that guards VERIFIED."""
