"""Everything that knows about follow-up times, censoring and competing events."""
