"""An algorithm that comes already fitted, such as a scikit-learn estimator from a notebook."""

from typing import Any


class Prefitted:
    """The algorithm without its ``fit``, so that it is scored as it stands and never trained again."""

    def __init__(self, algorithm: Any) -> None:
        self._algorithm = algorithm

    @property
    def __wrapped__(self) -> Any:
        return self._algorithm

    def __getattr__(self, name: str) -> Any:
        if name in ("fit", "_algorithm"):
            raise AttributeError(name)
        return getattr(self._algorithm, name)
