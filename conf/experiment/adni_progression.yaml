# @package _global_
# Who converts from MCI to dementia within three years, with and without the cognitive tests.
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
