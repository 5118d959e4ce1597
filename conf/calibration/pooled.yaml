# One S-shaped correction for one model; suits small cohorts.
# One sigmoid on all out-of-fold scores, over a model of all training rows.
_target_: hwad.Calibration
method: sigmoid
ensemble: false
