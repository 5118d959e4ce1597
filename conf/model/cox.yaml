# Cox proportional hazards regression, for outcome=progression.
_target_: hwad.Cox
grid:
  alpha: [1, 10, 100]
