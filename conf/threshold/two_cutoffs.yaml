# One cut-off rules out, one rules in; risks between are indeterminate.
_target_: hwad.TwoCutoffs
# Of ruling out, and of ruling in.
sensitivity: 0.9
specificity: 0.9
