"""``snellen.predict``: what the model that a run learnt says about images that it has never seen."""

import os
import shlex
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from snellen.contracts.errors import UsageError
from snellen.contracts.results import Results
from snellen.contracts.settings import Settings
from snellen.engine.lane import TaskFailed
from snellen.engine.limits import DEFAULT_TIMEOUT
from snellen.engine.messages import Assignment
from snellen.engine.pool import Pool
from snellen.registry.catalogue import catalogue
from snellen.workflows.datasheet import Datasheet
from snellen.workflows.loading import specify


def predict(
    run: str | os.PathLike[str] | Results,
    *images: str | os.PathLike[str],
    algorithm: Any = None,
    noise: float | Iterable[float] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> list[dict[str, Any]]:
    """Predict for each image or, with a matcher's model, for each pair of images.

    Args:
        run: A finished run, or its folder.
        algorithm: Needed if the run has several, or one that is not registered: a stored file never
            decides which code is run.
        noise: The images' noise, in their own counts; estimated from each if not given.

    Returns:
        For each input its ``images``, ``sentences``, ``values`` and, by column, ``points``.
    """
    results, found = run if isinstance(run, Results) else Datasheet.read(run), catalogue()
    records = [r for r in results.provenance.algorithms if any(m.algorithm == r.name for m in results.models)]
    if not records:
        raise UsageError("This run learnt no model. A detector's or a matcher's full datasheet does.")
    if len(records) > 1:
        names = [record.name for record in records]
        records = [record for record in records if algorithm in (record.name, record.spec)]
        if not records:
            raise UsageError(f"Say whose model to use, with --algorithm: {', '.join(names)}.")
    record, known = records[0], found.lookup()
    spec = specify(
        algorithm if algorithm not in (None, record.name) else record.spec or record.name, record.kind
    )
    if algorithm is None and (spec.name not in known or ":" in str(spec) or spec.name.startswith("command")):
        raise UsageError(
            f"The run's algorithm is code of your own. To run it, add: --algorithm {shlex.quote(str(spec))}"
        )
    for path in (path for path in map(Path, images) if not path.is_file()):
        raise UsageError(f"There is no image {path}.")
    stored = results.provenance
    depth = stored.data[0].white.bit_length() if stored.data else stored.settings.get("bit_depth")
    settings = Settings(
        noise=noise, seed=stored.seed, bit_depth=depth, options=stored.settings.get("options", {})
    )
    with Pool(1, timeout) as pool, tempfile.TemporaryDirectory() as store:
        try:
            description = pool.describe(spec, known)
            if description.record.parameters != record.parameters:
                raise UsageError(f"The model was learnt with other parameters: {record.parameters}.")
            assignment = Assignment(spec, known, settings, Path(store), description.subject)
            for model in (model for model in results.models if model.algorithm == record.name):
                for study in (s for s in found.studies if (s.name, s.kind) == (model.study, record.kind)):
                    if predictions := pool.ask(
                        "predict", assignment, study, model.content, list(map(Path, images))
                    ):
                        return list(predictions)
        except TaskFailed as failure:
            raise RuntimeError(f"{failure}\n{failure.fault.traceback}".strip()) from None
    raise UsageError("No installed study can predict from this run's models, or no image was given.")
