_target_: hwad.settings.CrossValidation
scheme: nested
outer_folds: 5
inner_folds: 3
