"""The progress bar, and the forecast of how long a run will take."""

from typing import Self

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from snellen.contracts.masking import masked
from snellen.report.numbers import duration
from snellen.report.text import console, literal, printable

_LONG = 120  # s


class ProgressBar:
    """An observer of the engine. It writes to standard error, and draws the bar only on a terminal."""

    def __init__(self, budgeted: bool = False) -> None:
        self._budgeted, self._told = budgeted, False
        self._console = console(stderr=True)
        self._tasks: dict[str, TaskID] = {}
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            disable=not self._console.is_terminal,
        )

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def progress(self, label: str, done: int, total: int) -> None:
        if label not in self._tasks:
            for finished in self._tasks.values():
                self._bar.update(finished, visible=False)
            self._tasks[label] = self._bar.add_task(printable(masked(label)))
        self._bar.update(self._tasks[label], completed=done, total=total, visible=True)

    def forecast(self, label: str, seconds: float, least: bool) -> None:
        advice = " For an answer sooner, give --budget SECONDS." * (seconds > _LONG and not self._budgeted)
        span = f"at least {duration(seconds)}; a forecast follows" if least else f"about {duration(seconds)}"
        sentence = f"{masked(label)}: this will take {span}{' in all' * self._told}.{advice}"
        self._told = True
        self._console.print(literal(sentence), soft_wrap=True)
