# Gives no explanations.
_target_: hwad.Explainer
method: none
