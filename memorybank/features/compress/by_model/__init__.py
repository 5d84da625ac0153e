"""Summaries that a model writes: `--plan`, `--apply` and `--summarizer`."""
