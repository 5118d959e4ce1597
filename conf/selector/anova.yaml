_target_: hwad.Anova
k: ${study.k}
