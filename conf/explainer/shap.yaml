# Shows how much each predictor adds to each prediction (SHAP values).
_target_: hwad.Explainer
method: shap
max_rows: 500
# The kernel explainer's k-means centres and its samples per row.
background: 10
samples: auto
