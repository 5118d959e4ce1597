# @package _global_
# A fixed blend of four unlike models, each of which sees every predictor.
defaults:
  - override /selector: none
  - override /calibration: pooled

model:
  _target_: hwad.models.portfolio.Portfolio
  weights: [2, 1, 1, 1]
  estimators:
    et:
      _target_: sklearn.ensemble.ExtraTreesClassifier
      n_estimators: 300
      # One row in a leaf up to 2,000 training rows. Beyond that, the trees grow no larger.
      min_samples_leaf: 0.0005
    svm:
      _target_: hwad.models.sampled.Sampled
      most_rows: 3000
      estimator:
        _target_: sklearn.pipeline.make_pipeline
        _args_:
          - {_target_: hwad.models.portfolio.NormalScores}
          - {_target_: sklearn.svm.SVC}
    lr:
      _target_: sklearn.pipeline.make_pipeline
      _args_:
        - {_target_: hwad.models.portfolio.NormalScores}
        - {_target_: sklearn.linear_model.LogisticRegression, C: 0.05, max_iter: 1000}
    xgb:
      _target_: xgboost.XGBClassifier
      n_estimators: 80
      max_depth: 2
      learning_rate: 0.15
      subsample: 0.8
      colsample_bytree: 0.3
  grid: {}
