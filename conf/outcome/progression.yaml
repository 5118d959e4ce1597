# @package _global_
# The risk of an event, such as dementia, by the time outcome.horizon.
# It needs the status as dataset.target, and the follow-up time as dataset.time.
defaults:
  - override /calibration: pooled
  - override /threshold: none
  # A study's settings of its classifiers, such as class weights.
  - override /study_model: null

outcome:
  _target_: hwad.Progression
  # The statuses of the event, of events that rule it out, and of a follow-up that merely ended.
  event: null
  competing: []
  censored: [0, censored, "false", "no"]
  # In the unit of dataset.time.
  horizon: null
scoring: roc_auc
