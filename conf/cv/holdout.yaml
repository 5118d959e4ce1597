_target_: hwad.Holdout
test_size: 0.2
# Also cross-validate within the training part.
nested: true
outer_folds: 5
inner_folds: 3
