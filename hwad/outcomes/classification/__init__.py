"""Everything that knows about classes and their probabilities."""
