"""Bringing the history and options of an older project up to the present format. Tables and setups only gain keys."""

from bann_desktop.support.saved import Json


def upgraded(saved: Json) -> Json:
    return _from_version_1(saved) if saved["version"] == 1 else saved


def _from_version_1(saved: Json) -> Json:
    # Version 1 had no slopes to forbid, so they are allowed once the user changes the style.
    options = {**saved["options"], "style": "network", "scale": None, "kinds": [*saved["options"]["kinds"], "slope"]}
    history, miss_before = [], None
    for entry in saved["history"]:
        old = entry["effect"]
        effect = old and {
            "measure": "typical miss",
            "figure": old["typical_miss"],
            "mse": old["mse"],
            "figure_before": None if old["rows_affected"] is None else miss_before,
            "rows_affected": old["rows_affected"],
        }
        history.append({**entry, "effect": effect, "decision": None, "retrainings": None})
        miss_before = old and old["typical_miss"]
    # Each size has all its rules in its own text, so it lists none by number.
    whole_in_text = {"rules": [], "amounts": [], "written": [], "scale_reason": ""}
    curves = [
        {**curve, "rules": [], "steps": [step | whole_in_text for step in curve["steps"]]} for curve in saved["curves"]
    ]
    return {
        **saved,
        "curves": curves,
        "options": options,
        "history": history,
        "kept": [],
        "retrainings": [],
        "report": None,
        "scoring": None,
    }
