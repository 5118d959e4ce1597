# @package _global_
# What drives the DARWIN paper's predictions (Table 6, Figures 5-9).
defaults:
  - override /explainer: shap

sweep:
  - model: rf,xgb
    selector: anova,none
