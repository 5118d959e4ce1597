# Support vector machine with a curved boundary.
_target_: sklearn.svm.SVC
kernel: rbf
grid:
  C: [1, 5]
