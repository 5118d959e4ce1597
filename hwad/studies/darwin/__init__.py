"""The DARWIN handwriting study."""
