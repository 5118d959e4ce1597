# @package _global_
# The ADNI paper's four models, to the letter (Table 3, Figures 2-5).
defaults:
  - override /dataset: adni

dataset:
  csf: categories
scoring: accuracy
decision: probability

sweep:
  - dataset.cognition: true,false
    model: lr,svm,rf,fnn
