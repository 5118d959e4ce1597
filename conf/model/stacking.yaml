# Learns how to combine the DARWIN paper's seven other models.
# They keep their fixed settings. Only k is tuned.
_target_: sklearn.ensemble.StackingClassifier
cv: 3
estimators:
  lr: {_target_: sklearn.linear_model.LogisticRegression, max_iter: 1000}
  svm: {_target_: sklearn.svm.SVC}
  knn: {_target_: sklearn.neighbors.KNeighborsClassifier}
  gnb: {_target_: sklearn.naive_bayes.GaussianNB}
  rf: {_target_: sklearn.ensemble.RandomForestClassifier, n_estimators: 300}
  mlp: {_target_: sklearn.neural_network.MLPClassifier, hidden_layer_sizes: [64, 32], max_iter: 1000}
  xgb: {_target_: xgboost.XGBClassifier, n_estimators: 300, learning_rate: 0.1, subsample: 0.9, colsample_bytree: 0.9}
final_estimator: {_target_: sklearn.linear_model.LogisticRegression, max_iter: 1000}
grid: {}
