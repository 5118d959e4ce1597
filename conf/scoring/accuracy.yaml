# @package _global_
# The share of people who are classified correctly.
scoring: accuracy
