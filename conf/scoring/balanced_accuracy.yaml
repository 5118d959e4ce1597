# @package _global_
scoring: balanced_accuracy
