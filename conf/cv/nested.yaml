_target_: hwad.NestedCV
outer_folds: 5
inner_folds: 3
