# @package _global_
# The area under the precision-recall curve; suits a rare class.
scoring: average_precision
