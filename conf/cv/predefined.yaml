# Tests on the parts that your column cv.column names.
_target_: hwad.Predefined
column: ???
inner_folds: 3
