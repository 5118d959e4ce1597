# @package _global_
# A fixed portfolio of unlike pipelines on all columns. docs/methods.md says how it was chosen.
defaults:
  - override /selector: none
  - override /calibration: pooled

model:
  _target_: hwad.models.portfolio.Portfolio
  estimators:
    et: {_target_: sklearn.ensemble.ExtraTreesClassifier, n_estimators: 300}
    svm:
      _target_: sklearn.pipeline.make_pipeline
      _args_:
        - {_target_: hwad.models.portfolio.NormalScores}
        - {_target_: sklearn.svm.SVC}
  grid: {}
