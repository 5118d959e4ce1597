# Corrects the risks with a free-form rising curve; needs many people.
_target_: hwad.Calibration
method: isotonic
ensemble: true
