# @package _global_
# Made-up people of four memory clinics, on whom the tutorial runs.
defaults:
  - override /study: table

dataset:
  _target_: hwad.load_clinic_synthetic
  participants: 400
  seed: 0
