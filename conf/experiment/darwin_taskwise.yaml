# @package _global_
# DARWIN Table 3: every task alone, with each classifier.
sweep:
  - selector: tasks
    selector.tasks: 1..25
    model: lr,svm,knn,gnb,rf,mlp,xgb,stacking
