# @package _global_
# Each DARWIN handwriting task alone, with each model (Table 3).
sweep:
  - selector: tasks
    selector.tasks: 1..25
    model: lr,svm,knn,gnb,rf,mlp,xgb,stacking
