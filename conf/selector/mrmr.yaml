_target_: hwad.Mrmr
k: ${study.k}
