# Tries search.trials combinations, drawn at random.
_target_: hwad.RandomSearch
trials: 20
