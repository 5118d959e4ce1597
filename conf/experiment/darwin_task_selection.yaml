# @package _global_
# DARWIN Table 4 and Figure 4: seven tasks chosen within each fold against all 25, and the same-cohort curve.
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
