# Tries search.trials combinations, learning as it goes; needs Optuna.
_target_: hwad.OptunaSearch
trials: 20
