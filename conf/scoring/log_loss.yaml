# @package _global_
# An error of the risks that punishes confident mistakes; lower is better.
scoring: log_loss
