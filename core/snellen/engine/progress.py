"""How a run tells its caller what is happening."""

from typing import Protocol


class Observer(Protocol):
    def progress(self, label: str, done: int, total: int) -> None:
        """``done`` of ``total`` steps of ``label`` are finished. The total may grow."""

    def forecast(self, label: str, seconds: float, least: bool) -> None:
        """``label`` will take about this long, or at ``least`` this. It is said once, and corrected at most once."""


class Silent:
    def progress(self, label: str, done: int, total: int) -> None:
        pass

    def forecast(self, label: str, seconds: float, least: bool) -> None:
        pass
