_target_: hwad.settings.CrossValidation
scheme: leave_site_out
inner_folds: 3
