# Nearest neighbours: predicts from the most similar people.
_target_: sklearn.neighbors.KNeighborsClassifier
grid:
  n_neighbors: [3, 5]
  weights: [uniform, distance]
