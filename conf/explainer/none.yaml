_target_: hwad.Explainer
method: none
