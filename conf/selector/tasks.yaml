_target_: hwad.settings.Tasks
tasks: ???
k: ${study.k}
