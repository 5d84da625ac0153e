"""Everything that runs git, and the form that notes take in a commit message."""
