# @package _global_
scoring: average_precision
