"""Which rows belong to one person. `find.py` holds the rule, and the other modules gather its evidence."""
