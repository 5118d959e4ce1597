# @package _global_
# ADNI Table 3 and Figures 2-5, following the paper to the letter.
defaults:
  - override /dataset: adni

dataset:
  csf: categories
scoring: accuracy
decision: probability

sweep:
  - dataset.cognition: true,false
    model: lr,svm,rf,fnn
