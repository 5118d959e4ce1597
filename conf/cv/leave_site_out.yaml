_target_: hwad.LeaveSiteOut
inner_folds: 3
