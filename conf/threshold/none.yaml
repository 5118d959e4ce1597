# Uses only the usual cut-off, a risk of 0.5.
_target_: hwad.Threshold
min: null
ties: highest
ceiling: null
