_target_: hwad.Predefined
column: ???
inner_folds: 3
