_target_: hwad.Anova
k: [all]
