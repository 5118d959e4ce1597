# Sets one part of the people aside for testing (cv.test_size).
_target_: hwad.Holdout
test_size: 0.2
# Also cross-validate within the training part.
nested: true
outer_folds: 5
inner_folds: 3
