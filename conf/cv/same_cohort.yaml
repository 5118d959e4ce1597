# Exploratory and optimistic: tests on the people who chose the tasks.
_target_: hwad.SameCohort
inner_folds: 3
