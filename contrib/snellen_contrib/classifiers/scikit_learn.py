"""Any scikit-learn classifier, by its import path."""

import pkgutil
from typing import Any

from numpy.typing import ArrayLike
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from snellen import Array


class ScikitLearn:
    """The classifier at ``estimator``, built with every further parameter: ``sklearn,estimator=sklearn.svm.SVC,C=2``.

    Args:
        standardise: Whether each feature first gets zero mean and unit variance over the training samples.
    """

    def __init__(
        self,
        estimator: str = "sklearn.linear_model.LogisticRegression",
        standardise: bool = False,
        random_state: int = 0,
        **parameters: Any,
    ) -> None:
        try:
            model = pkgutil.resolve_name(estimator)(**parameters)
        except (ImportError, AttributeError, TypeError) as error:
            raise ValueError(f"cannot build {estimator}: {error}") from None
        if not all(hasattr(model, method) for method in ("fit", "predict", "get_params")):
            raise ValueError(f"{estimator} is not a scikit-learn classifier")
        if "random_state" in model.get_params():
            model.set_params(random_state=random_state)
        self.model = make_pipeline(StandardScaler(), model) if standardise else model

    def fit(self, X: ArrayLike, y: ArrayLike) -> "ScikitLearn":
        self.model.fit(X, y)
        return self

    def predict(self, X: ArrayLike) -> Array:
        labels: Array = self.model.predict(X)
        return labels

    def __getattr__(self, name: str) -> Any:
        if name not in ("predict_proba", "decision_function", "classes_"):
            raise AttributeError(name)
        return getattr(self.model, name)
