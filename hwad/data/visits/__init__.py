"""From tables with a row for each visit to one analysis table, without letting the future in."""
