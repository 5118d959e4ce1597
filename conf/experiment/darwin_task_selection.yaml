# @package _global_
# Seven tasks chosen in each fold against all 25 (Table 4, Figure 4).
defaults:
  - override /model: search_forest
  - override /calibration: none
  - override /threshold: none

study:
  k: [all]

sweep:
  - {selector: "gfs_sr,none", cv: nested}
  - {selector: gfs_sr, selector.budget: 1..10, cv: same_cohort}
  - {selector: none, cv: same_cohort}
