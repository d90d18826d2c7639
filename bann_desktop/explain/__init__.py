"""Exact SHAP values, 1-BANN importances and what-if analysis."""
