# @package _global_
# A synthetic memory-clinic table, on which the tutorial runs.
defaults:
  - override /study: table

dataset:
  _target_: hwad.studies.clinic.load_clinic_synthetic
  participants: 400
  seed: 0
