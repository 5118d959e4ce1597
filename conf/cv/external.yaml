# Trains on the whole table and tests on a second file, cv.path.
# The other keys are the flags of `validate`.
_target_: hwad.External
path: ???
target: null
where: null
shared_ids: null
inner_folds: 3
join: []
