"""Everything that knows about a continuous score."""
