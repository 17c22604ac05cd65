"""The six kinds of algorithm, and the methods by which each is known."""

REQUIRED_METHOD = {
    "detector": "detect",
    "matcher": "match",
    "representation": "encode",
    "classifier": "predict",
    "operator": "apply",
    "estimator": "estimate",
}
OPTIONAL_METHODS = {
    "detector": (),
    "matcher": ("candidates",),
    "representation": ("fit", "decode", "describe", "distances"),
    "classifier": ("fit", "predict_proba", "explain"),
    "operator": ("variance",),
    "estimator": (),
}
KINDS = tuple(REQUIRED_METHOD)
