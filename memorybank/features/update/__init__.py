"""`mb update`: record a plan, a result or notes."""
