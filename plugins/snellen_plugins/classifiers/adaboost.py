"""Discrete AdaBoost over small trees, adapted from scikit-learn."""

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from snellen import Array
from snellen_plugins.classifiers.estimator import ScoringEstimator
from snellen_plugins.parameters import require_count


class AdaBoost(ScoringEstimator):
    """A weighted vote of weak trees, each fitted to the samples that those before it got wrong.

    A tree with weighted error ε has the vote ½ ln((1 − ε)/ε), plus ½ ln(K − 1) for K classes (SAMME).

    Args:
        depth: Of each tree. By default the least with a leaf for each class, which for two is a stump.
    """

    def __init__(self, rounds: int = 50, depth: int | None = None, random_state: int | None = 0) -> None:
        self.rounds, self.depth, self.random_state = rounds, depth, random_state

    def check_parameters(self) -> None:
        require_count(rounds=self.rounds, depth=self.depth)

    def _learn(self, X: Array, labels: Array) -> None:
        weak = DecisionTreeClassifier(max_depth=self.depth or max(1, (len(self.classes_) - 1).bit_length()))
        model = AdaBoostClassifier(weak, n_estimators=self.rounds, random_state=self.random_state).fit(
            X, labels
        )
        self.trees_ = model.estimators_
        self.votes_ = model.estimator_weights_[: len(self.trees_)] / 2  # scikit-learn leaves out the half

    def _scores(self, X: Array) -> Array:
        scores = np.zeros((len(X), len(self.classes_)))
        for tree, vote in zip(self.trees_, self.votes_, strict=True):
            scores[np.arange(len(X)), tree.predict(X)] += vote
        return np.asarray(scores / self.votes_.sum())
