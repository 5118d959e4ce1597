# @package _global_
# Your own table: name it in dataset.path, its label in dataset.target.
defaults:
  - override /study: table

dataset:
  _target_: hwad.load_table
  path: ???
  target: ???
  id: null
  group: null
  group_pattern: null
  runs: null
  independent: false
  accept: []
  site: null
  date: null
  time: null
  join: []
  visit_time: null
  index_visit: null
  window: null
  slopes: []
  positive: null
  drop: []
  keep: []
  categorical: []
  feature_groups: null
  classes: null
  where: null
  missing_values: null
  sheet: null
  decimal: null
