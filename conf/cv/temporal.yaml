# Trains on earlier people and tests on later ones; needs dataset.date.
_target_: hwad.Temporal
# The first day that is held out; without it, the latest test_size of the people.
cutoff: null
test_size: 0.3
inner_folds: 3
