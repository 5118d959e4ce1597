# Logistic regression with a ridge penalty; for a score, ridge regression.
_target_: sklearn.linear_model.LogisticRegression
max_iter: 1000
grid:
  C: [0.5, 1, 2]
