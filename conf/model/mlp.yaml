# A small neural network with two hidden layers.
_target_: sklearn.neural_network.MLPClassifier
hidden_layer_sizes: [64, 32]
max_iter: 1000
grid:
  alpha: [1.0e-4, 1.0e-3]
