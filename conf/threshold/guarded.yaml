# As specificity, but as near to 0.5 as the same sensitivity allows, and never above the ceiling.
_target_: hwad.Threshold
min: 0.8
ties: central
ceiling: 0.9
