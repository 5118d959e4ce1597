# @package _global_
scoring: log_loss
