_target_: hwad.Tasks
tasks: ???
k: ${study.k}
