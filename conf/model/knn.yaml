_target_: sklearn.neighbors.KNeighborsClassifier
grid:
  n_neighbors: [3, 5]
  weights: [uniform, distance]
