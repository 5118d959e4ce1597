# Exploratory: feature groups are chosen on all rows and scored on the folds that chose them.
_target_: hwad.SameCohort
inner_folds: 3
