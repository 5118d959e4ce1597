# @package _global_
# ADNI Figures 6-9: SHAP values of the hold-out, for each class.
defaults:
  - override /dataset: adni
  - override /explainer: shap

cv:
  nested: false

sweep:
  - dataset.cognition: true,false
    model: lr,svm,rf,fnn
