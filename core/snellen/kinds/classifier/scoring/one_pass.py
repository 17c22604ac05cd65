"""Getting a classifier's answers and its probabilities from one pass over the samples.

An answer need not be the likeliest class, as under a tuned threshold, so ``predict`` is always called. But it
usually calls ``predict_proba`` itself, and that result need not be worked out again.
"""

import contextlib
import copy
import hashlib
import pickle
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def probabilities_remembered(classifier: Any) -> Iterator[None]:
    """Meanwhile ``predict_proba``, asked again about equal samples, repeats its result."""
    classifier = getattr(classifier, "__wrapped__", classifier)  # a fitted instance comes without its fit()
    own = getattr(classifier, "__dict__", None)
    if not isinstance(own, dict) or "predict_proba" in own or not hasattr(classifier, "predict_proba"):
        yield
        return
    method, known = classifier.predict_proba, dict[bytes, Any]()

    def remembering(*arguments: Any, **keywords: Any) -> Any:
        try:
            key = hashlib.sha256(pickle.dumps((arguments, keywords))).digest()
        except (pickle.PicklingError, TypeError, AttributeError):
            return method(*arguments, **keywords)
        if key not in known:
            result = method(*arguments, **keywords)
            with contextlib.suppress(RuntimeError):  # from a tensor that has a gradient
                known[key] = copy.deepcopy(result)  # as its caller may change it in place
            return result
        return known.pop(key)

    own["predict_proba"] = remembering
    try:
        yield
    finally:
        own.pop("predict_proba", None)
