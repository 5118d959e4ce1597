# Uses only the tasks, or groups of predictors, in selector.tasks.
_target_: hwad.Tasks
tasks: ???
k: ${study.k}
