_target_: hwad.Pca
k: [2, 5, 10, 20]
