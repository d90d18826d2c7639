"""Why a formula predicts what it does: SHAP values, importances, reasons, warnings and what-if."""
