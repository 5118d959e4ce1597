# Gradient boosting (XGBoost): trees that correct each other's errors.
_target_: xgboost.XGBClassifier
n_estimators: 300
learning_rate: 0.1
subsample: 0.9
colsample_bytree: 0.9
grid:
  max_depth: [4, 6]
