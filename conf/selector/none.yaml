# Keeps every predictor.
_target_: hwad.Anova
k: [all]
