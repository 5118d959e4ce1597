# @package _global_
scoring: roc_auc
