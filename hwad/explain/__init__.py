"""SHAP values of held-out rows."""
