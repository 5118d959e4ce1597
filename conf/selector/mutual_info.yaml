_target_: hwad.MutualInfo
k: ${study.k}
neighbours: 3
