# @package _global_
scoring: brier
