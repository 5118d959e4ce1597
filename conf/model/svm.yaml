_target_: sklearn.svm.SVC
kernel: rbf
grid:
  C: [1, 5]
