# Tests on each of cv.outer_folds parts in turn, and tunes on the rest.
_target_: hwad.NestedCV
outer_folds: 5
inner_folds: 3
