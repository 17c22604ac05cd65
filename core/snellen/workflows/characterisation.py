"""``snellen.characterise``: from algorithms to their datasheets."""

import contextlib
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from snellen.contracts.errors import UsageError
from snellen.contracts.settings import Settings
from snellen.contracts.spec import Spec
from snellen.engine.pool import DEFAULT_TIMEOUT
from snellen.engine.progress import Observer, Silent
from snellen.registry.catalogue import catalogue
from snellen.report.progress_bar import ProgressBar
from snellen.workflows.datasheet import Datasheet, refuse_to_overwrite
from snellen.workflows.loading import specify
from snellen.workflows.request import Request
from snellen.workflows.run import Run

_STORE = ".run"  # in the output folder, until the run has finished


def characterise(
    *algorithms: Any,
    kind: str | None = None,
    data: str | os.PathLike[str] | None = None,
    study: str | Iterable[str] = (),
    effort: str = "standard",
    noise: float | Iterable[float] | None = None,
    seed: int = 0,
    bit_depth: int | None = None,
    roi: Iterable[int] | None = None,
    group_by: str | None = None,
    options: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    memory: float | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    replay: str | None = None,
    progress: bool = True,
) -> Datasheet:
    """Run the studies on each algorithm, in worker processes, and return the results.

    Args:
        algorithms: Names such as ``"harris,sigma=2"`` or ``"file.py:Name"``, or live classes, instances
            and functions.
        kind: What a plain function is, such as ``"detector"``.
        data: An image, a folder or a data set. Without it, each study uses its offline default.
        study: The studies to run; all that apply, by default.
        effort: ``"quick"``, ``"standard"`` or ``"thorough"``.
        noise: Noise levels, in the data's own counts.
        seed: Decides every stimulus.
        bit_depth: The data's true depth, such as 12 for a camera's 16-bit files.
        roi: (x, y, width, height), the part of each image to use.
        group_by: ``"folder"``, or a regular expression whose match names an image's scene.
        options: The studies' own settings, such as ``{"false_alarms": 10}``.
        jobs: How many workers; one for each core, by default.
        timeout: The seconds that one call of the algorithm may take.
        memory: The gigabytes that one worker may hold.
        out: A folder for the report, the CSV and the JSON. Without it nothing is written.
        overwrite: Whether ``out`` may replace a finished run.
        replay: A job's key, to run that job alone and return only its failures.
        progress: Whether to show a forecast and a progress bar.

    Raises:
        UsageError: If the request or the data is wrong. An algorithm's failures are results.
    """
    request = Request(
        specs=_specs(algorithms, kind),
        catalogue=catalogue(),
        settings=Settings(
            effort=effort,
            noise=noise,
            seed=int(seed),
            bit_depth=bit_depth,
            roi=roi,
            group_by=group_by,
            options=dict(options or {}),
        ),
        data=None if data is None else Path(data).expanduser(),
        studies=(study,) if isinstance(study, str) else tuple(dict.fromkeys(study)),
        jobs=jobs,
        timeout=timeout,
        memory=memory,
    )
    folder = None if out is None or replay else Path(out).expanduser()
    with contextlib.ExitStack() as stack:
        observer: Observer = stack.enter_context(ProgressBar()) if progress else Silent()
        store = stack.enter_context(_store(folder, overwrite))
        datasheet = Datasheet.of(Run(request, store, observer).results(replay), folder)
        if folder:
            datasheet.save(folder, overwrite=overwrite)
    return datasheet


def _specs(algorithms: Sequence[Any], kind: str | None) -> tuple[Spec, ...]:
    """A spec for each algorithm. Live objects of one class are told apart by a number."""
    listed = [
        item for entry in algorithms for item in (entry if isinstance(entry, list | tuple) else [entry])
    ]
    specs, uses = [], Counter[str]()
    for spec in (specify(algorithm, kind) for algorithm in listed):
        uses[spec.name] += 1
        again = spec.pickled is not None and uses[spec.name] > 1
        specs.append(attrs.evolve(spec, name=f"{spec.name}-{uses[spec.name]}") if again else spec)
    return tuple(specs)


@contextlib.contextmanager
def _store(folder: Path | None, overwrite: bool) -> Iterator[Path]:
    """The folder for a run's working files. In ``folder`` they outlive a run that is cut short."""
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="snellen-") as temporary:
            yield Path(temporary)
        return
    refuse_to_overwrite(folder, overwrite)
    store, created = folder / _STORE, [path for path in (folder, *folder.parents) if not path.exists()]
    shutil.rmtree(store, ignore_errors=True)
    store.mkdir(parents=True)
    try:
        yield store
    except UsageError:
        shutil.rmtree(store)
        with contextlib.suppress(OSError):
            for path in created:
                path.rmdir()
        raise
    shutil.rmtree(store)
