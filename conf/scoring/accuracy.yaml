# @package _global_
scoring: accuracy
