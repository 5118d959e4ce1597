# Exploratory: feature groups are chosen on all rows and scored on the folds that chose them.
_target_: hwad.settings.CrossValidation
scheme: same_cohort
inner_folds: 3
