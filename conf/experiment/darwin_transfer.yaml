# @package _global_
# The DARWIN paper's own seven tasks against all 25 (Table 5).
exploratory: the seven tasks were chosen with all of DARWIN's labels

sweep:
  - {selector: tasks, selector.tasks: "[2,5,9,10,19,21,24]", model: "lr,svm,rf,xgb"}
  - {selector: anova, model: "lr,svm,rf,xgb"}
