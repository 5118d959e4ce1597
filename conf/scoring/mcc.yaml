# @package _global_
# Matthews correlation between the predicted and the true class.
scoring: mcc
