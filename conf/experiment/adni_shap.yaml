# @package _global_
# What drives the ADNI paper's predictions (Figures 6-9).
defaults:
  - override /dataset: adni
  - override /explainer: shap

cv:
  nested: false

sweep:
  - dataset.cognition: true,false
    model: lr,svm,rf,fnn
