# Tests on each site in turn; needs dataset.site.
_target_: hwad.LeaveSiteOut
inner_folds: 3
