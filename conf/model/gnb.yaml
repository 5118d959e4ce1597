# Naive Bayes: treats the predictors as independent and bell-shaped.
_target_: sklearn.naive_bayes.GaussianNB
grid: {}
