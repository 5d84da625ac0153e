"""The originals in `.mb/archive/`, and how they go back in place of their digests."""
