# The DARWIN paper's rule.
_target_: hwad.Threshold
min: 0.8
ties: highest
ceiling: null
