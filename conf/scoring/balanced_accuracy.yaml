# @package _global_
# The share classified correctly, with each class counting equally.
scoring: balanced_accuracy
