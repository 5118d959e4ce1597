# @package _global_
# The mean squared error of the risks; lower is better.
scoring: brier
