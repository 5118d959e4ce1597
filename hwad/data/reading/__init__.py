"""From files and DataFrames, as people really save them, to cells."""
