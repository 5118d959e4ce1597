# Adds the most sensitive cut-off whose specificity is threshold.min.
# This is the DARWIN paper's rule.
_target_: hwad.Threshold
min: 0.8
ties: highest
ceiling: null
