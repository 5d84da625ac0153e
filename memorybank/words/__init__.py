"""Text as words: their normal form, terms, likeness, worth and tokens. It knows nothing of files."""
