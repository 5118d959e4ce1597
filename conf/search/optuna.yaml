_target_: hwad.OptunaSearch
trials: 20
