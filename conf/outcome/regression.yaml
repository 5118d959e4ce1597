# @package _global_
# A number, such as a memory score.
defaults:
  - override /calibration: none
  - override /threshold: none
  # A study's settings of its classifiers, such as class weights.
  - override /study_model: null

outcome:
  _target_: hwad.Regression
  # For a table of visits: forecast the score this long after the index visit, in years if the visits have dates.
  after: null
scoring: rmse
