_target_: hwad.RandomSearch
trials: 20
