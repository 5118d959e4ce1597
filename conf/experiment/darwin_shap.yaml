# @package _global_
# DARWIN Table 6 and Figures 5-9: held-out SHAP, with ANOVA and with all 450 features.
defaults:
  - override /explainer: shap

sweep:
  - model: rf,xgb
    selector: anova,none
