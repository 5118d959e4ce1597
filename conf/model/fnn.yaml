# A neural network whose layout is searched for; slow, needs the fnn extra.
_target_: hwad.Network
max_epochs: 500
patience: 5
batch_size: 32
validation_share: 0.2
class_weight: null
tuner:
  _target_: hwad.Tuner
  trials: 100
  executions: 5
  layers: [1, 10]
  units: [32, 256, 32]          # lowest, highest, step
  activation: [relu, tanh]
  dropout: [0.0, 0.5, 0.1]      # lowest, highest, step
  learning_rate: [1.0e-4, 1.0e-2]
grid: {}
