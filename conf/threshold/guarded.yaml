# As specificity, but keeps the cut-off near 0.5 and at most 0.9.
# Of the cut-offs with the same sensitivity, it takes the nearest to 0.5.
_target_: hwad.Threshold
min: 0.8
ties: central
ceiling: 0.9
