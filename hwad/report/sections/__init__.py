"""Each module turns a comparison into the blocks of one part of the report."""
