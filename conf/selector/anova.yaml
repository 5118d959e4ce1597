_target_: hwad.settings.Anova
k: ${study.k}
