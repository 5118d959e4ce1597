_target_: hwad.settings.Anova
k: [all]
