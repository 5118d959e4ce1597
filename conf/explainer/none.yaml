_target_: hwad.settings.Explainer
method: none
