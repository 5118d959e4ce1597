_target_: sklearn.linear_model.LogisticRegression
max_iter: 1000
grid:
  C: [0.5, 1, 2]
