# @package _global_
# The chance that a case gets a higher risk than a control.
scoring: roc_auc
