# Hydra merges mappings, so a file that replaces the classifier's grid first clears it with this one.
grid: null
