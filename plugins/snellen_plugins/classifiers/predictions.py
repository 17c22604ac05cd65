"""The stand-in for a model that was run elsewhere."""

import numpy as np
from numpy.typing import ArrayLike

from snellen import Array, Traits


class Predictions:
    """Repeats the probabilities in a table of labels and predictions, so that they can be audited."""

    traits = Traits(takes_predictions=True)

    def predict_proba(self, X: ArrayLike) -> Array:
        return np.asarray(X, float)

    def predict(self, X: ArrayLike) -> Array:
        return np.asarray(self.predict_proba(X).argmax(axis=1))
