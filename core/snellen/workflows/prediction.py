"""``snellen.predict``: what the model that a run learnt says about images that it has never seen."""

import os
import re
import tempfile
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

from snellen.contracts.errors import UsageError
from snellen.contracts.masking import MASK, masked, with_home
from snellen.contracts.results import AlgorithmRecord, Results
from snellen.contracts.settings import DEFAULT_TIMEOUT, Settings
from snellen.contracts.spec import Spec
from snellen.contracts.system import command_lines
from snellen.engine.messages import Assignment
from snellen.engine.workers.pool import Pool
from snellen.engine.workers.worker_process import TaskFailed
from snellen.registry.inventory import inventory
from snellen.workflows import arguments
from snellen.workflows.datasheet import Datasheet
from snellen.workflows.loading import specify
from snellen.workflows.run.model_files import replaced
from snellen.workflows.run.privacy import Privacy, masking_errors
from snellen.workflows.run.pseudonyms import is_withheld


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
        images: The paths of image files.
        algorithm: Needed if the run has several, or one that is not registered: a stored file never
            decides which code is run.
        noise: The images' noise, in their own grey levels; estimated from each if not given.
        timeout: The seconds that one call may take.

    Returns:
        For each input its ``images``, ``sentences``, ``values`` and, by column, ``points``.

    Raises:
        UsageError: If the run learnt no model, or the algorithm has changed since.
    """
    paths = [arguments.path("Each image", image) for image in images]
    if not paths:
        raise UsageError("Name at least one image, after the run.")
    results, found = run if isinstance(run, Results) else Datasheet.read(run), inventory()
    records = [r for r in results.provenance.algorithms if any(m.algorithm == r.name for m in results.models)]
    if not records:
        raise UsageError("This run learnt no model. A detector's or a matcher's full datasheet does.")
    if len(records) > 1:
        names = [record.name for record in records]
        asked = {algorithm, masked(specify(algorithm))} if isinstance(algorithm, str) else set()
        records = [record for record in records if asked & {record.name, record.spec}]
        if not records:
            raise UsageError(f"Say whose model to use, with --algorithm: {', '.join(names)}.")
    record, known = records[0], found.lookup()
    from_file = algorithm is None or (algorithm == record.name and record.spec not in ("", algorithm))
    spec = specify(record.spec or record.name if from_file else algorithm, record.kind)
    if MASK in str(spec):
        raise UsageError(
            f"The run does not hold the algorithm's secret. Put it in place of {MASK}, and add: "
            f"--algorithm {command_lines.quote(masked(spec))}"
        )
    if from_file and not _names_no_code(spec, known):
        raise UsageError(
            "The run's algorithm names code or files of your own. To run it, add: "
            f"--algorithm {command_lines.quote(masked(spec))}"
        )
    for path in (path for path in paths if not path.is_file()):
        raise UsageError(
            f"{path} is a folder. Name its images." if path.is_dir() else f"There is no image {path}."
        )
    if changed := replaced(record.files):
        raise UsageError(f"The model was learnt before the algorithm's file {changed[0]} changed.")
    stored = results.provenance
    depth = stored.data[0].white.bit_length() if stored.data else stored.settings.get("bit_depth")
    mapping = stored.data[0].depth if stored.data else {}
    given = {"noise": noise, "bit_depth": depth, "options": with_home(stored.settings.get("options"))}
    settings = Settings(seed=stored.seed, **arguments.settings(given))
    privacy = Privacy([spec, record.parameters])
    with (
        masking_errors(privacy.masked),
        Pool(1, arguments.converted("timeout", timeout, float)) as pool,
        tempfile.TemporaryDirectory() as store,
    ):
        try:
            description = pool.describe(spec, known)
            built = privacy.learn_parameters(description.record)
            if _shown(privacy.publish(built), record) != _shown(privacy.publish(record), record):
                raise UsageError(f"The model was learnt with other parameters: {record.parameters}.")
            assignment = Assignment(spec, known, settings, Path(store), description.subject)
            for model in (model for model in results.models if model.algorithm == record.name):
                for study in (s for s in found.studies if (s.name, s.kind) == (model.study, record.kind)):
                    if predictions := pool.ask("predict", assignment, study, model.content, paths, mapping):
                        return list(predictions)
        except TaskFailed as failure:
            raise RuntimeError(privacy.masked(f"{failure}\n{failure.fault.traceback}".strip())) from None
    raise UsageError("No installed study can predict from this run's models.")


def _shown(record: AlgorithmRecord, stored: AlgorithmRecord) -> dict[str, Any]:
    """The parameters of ``record``, but for those that name a file of data that the run withheld."""
    return {
        name: v for name, v in record.parameters.items() if not is_withheld(str(stored.parameters.get(name)))
    }


def _names_no_code(value: Any, known: Container[str]) -> bool:
    """Whether a stored name holds only installed algorithms that start no program, numbers and plain words."""
    if isinstance(value, Spec):
        starts_a_program = value.name.rpartition("/")[2].startswith("command")
        inside = [*value.parameters.values(), value.representation]
        return value.name in known and not starts_a_program and _names_no_code(inside, known)
    if isinstance(value, list):
        return all(_names_no_code(item, known) for item in value)
    if isinstance(value, str):
        return bool(re.fullmatch(r"[\w-]*", value))
    return isinstance(value, int | float | None)
