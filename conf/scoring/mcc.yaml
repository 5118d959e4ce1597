# @package _global_
scoring: mcc
