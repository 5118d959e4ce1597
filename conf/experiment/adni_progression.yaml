# @package _global_
# Who in ADNI goes from MCI to dementia within three years.
defaults:
  - override /dataset: adni
  - override /outcome: progression
  - override /cv: nested

dataset:
  start: MCI
outcome:
  event: Dementia
  horizon: 3
evidence:
  baseline: [AGE, PTGENDER, PTEDUCAT, APOE4]

sweep:
  - dataset.cognition: true,false
    model: cox,lr,rf,xgb
