"""A small neural network as an estimator of class probabilities, adapted from scikit-learn."""

import math
import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

from snellen import Array
from snellen_plugins.classifiers.estimator import ProbabilityEstimator, moments
from snellen_plugins.parameters import one_of, require_count, require_positive

_BATCH = 128
_UPDATES = 500


class Network(ProbabilityEstimator):
    """One hidden layer on standardised features, trained by Adam towards one-of-K targets.

    Either loss is least where the outputs are the posterior probabilities.

    Args:
        hidden: The number of rectified units.
        loss: ``"cross-entropy"`` on a softmax, or ``"squared"`` on linear outputs, which are then clipped
            at 0 and normalised.
        epochs: By default enough for 500 updates, but from 20 to 200.
        decay: The weight of the L2 penalty.
    """

    def __init__(
        self,
        hidden: int = 64,
        loss: str = "cross-entropy",
        epochs: int | None = None,
        rate: float = 0.005,
        decay: float = 0.01,
        random_state: int | None = 0,
    ) -> None:
        self.hidden, self.loss, self.epochs = hidden, loss, epochs
        self.rate, self.decay, self.random_state = rate, decay, random_state

    def check_parameters(self) -> None:
        require_count(hidden=self.hidden, epochs=self.epochs)
        require_positive(rate=self.rate, decay=self.decay or None)
        one_of("loss", self.loss, "cross-entropy", "squared")

    def _learn(self, X: Array, labels: Array) -> None:
        self.mean_, self.scale_ = (moment.astype(X.dtype) for moment in moments(X))
        epochs = self.epochs or min(200, max(20, _UPDATES // math.ceil(len(X) / _BATCH)))
        squared = self.loss == "squared"
        self.model_ = (MLPRegressor if squared else MLPClassifier)(
            hidden_layer_sizes=(self.hidden,),
            alpha=self.decay,
            batch_size=min(_BATCH, len(X)),
            learning_rate_init=self.rate,
            max_iter=epochs,
            n_iter_no_change=epochs,
            random_state=self.random_state,
        )
        targets = np.eye(max(2, len(self.classes_)))[labels] if squared else labels
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the epochs are fixed
            self.model_.fit((X - self.mean_) / self.scale_, targets)

    def _scores(self, X: Array) -> Array:
        answer = self.model_.predict if self.loss == "squared" else self.model_.predict_proba
        outputs = np.maximum(answer((X - self.mean_) / self.scale_), 1e-12)[:, : len(self.classes_)]
        return np.asarray(outputs / outputs.sum(axis=1, keepdims=True, dtype=np.float64))
