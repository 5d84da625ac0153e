"""The built-in summariser, which chooses whole statements for a digest and needs no model."""
