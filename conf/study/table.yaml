# Adapted to the number of columns.
k: [auto]
