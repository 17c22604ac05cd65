"""What a worker can be asked to do. All of a plugin's code runs under one of these methods."""

import contextlib
import inspect
import pickle
import pkgutil
import platform
import random
import sys
import textwrap
import time
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from snellen.contracts.datasets import Data, DataRequest
from snellen.contracts.errors import ContractError, TrialFailed, UsageError
from snellen.contracts.hooks import Dataset, Study
from snellen.contracts.known import Known
from snellen.contracts.results import AlgorithmRecord, DataRecord, Summary
from snellen.contracts.serialisation import plain
from snellen.contracts.settings import Settings, derive_seed
from snellen.contracts.spec import Spec, parse
from snellen.contracts.studies import Context, Done, Experiment, Job, Subject
from snellen.contracts.traits import Traits, values_of
from snellen.engine import observations
from snellen.engine.building import sources
from snellen.engine.building.factory import Factory, annotation
from snellen.engine.building.file_use import FileWatch
from snellen.engine.building.targets import find_entry, find_target
from snellen.engine.messages import Advance, Assignment, Description, Fault, FileUse, Outcome, Request, Served
from snellen.engine.store import Artefacts, StoreError
from snellen.engine.workers.compile_time import compile_seconds
from snellen.engine.workers.heartbeat import Heartbeat, Phase
from snellen.engine.workers.relayed_trial import NeedsAlgorithm, RelayedTrial
from snellen.engine.workers.trial import GuardedTrial


class Tasks:
    """One worker's state. It serves one algorithm at a time, which it builds once unless it takes a seed."""

    def __init__(
        self, heartbeat: Heartbeat, relay: Callable[[Request], Served] = lambda request: Served(None)
    ) -> None:
        self._heartbeat, self._relay = heartbeat, relay
        self._warm: set[tuple[str, str]] = set()
        self._name = ""
        self._factory: Factory | None = None
        self._algorithm: Any = None
        self._watch: FileWatch | None = None
        self._data: dict[str, Data] = {}
        self._building = 0.0  # s

    def _once_only(self) -> float:
        """The seconds so far that no later job will need again."""
        return compile_seconds() + self._building

    @contextlib.contextmanager
    def _build(self) -> Iterator[None]:
        started, compiled = time.perf_counter(), compile_seconds()
        self._heartbeat.beat(Phase.BUILD)
        yield
        self._heartbeat.beat(Phase.HARNESS)
        self._building += time.perf_counter() - started - (compile_seconds() - compiled)

    def _load(self, spec: Spec, known: Known) -> Factory:
        if str(spec) != self._name:  # the reference follows its algorithm
            self._name, self._factory, self._algorithm, self._warm = str(spec), None, None, set()
        if self._factory is None:
            self._watch = self._watch or FileWatch(self._heartbeat, spec, known)
            with self._build():
                self._factory = Factory(spec, known)
        return self._factory

    def _shared(self) -> Any:
        assert self._factory
        if self._algorithm is None:
            with self._build():
                self._algorithm = self._factory.build(0)
        return self._algorithm

    def _used(self, algorithm: Any, called: bool) -> FileUse:
        assert self._watch and self._factory
        self._heartbeat.beat(Phase.HARNESS)
        return self._watch.take(self._factory, algorithm, called)

    def versions(self) -> dict[str, str]:
        """Those of this worker's libraries, and the revisions of the hub's models that it has read."""
        ours = {"snellen": metadata.version("snellen"), "python": platform.python_version()}
        return _library_versions() | ours | (self._watch.revisions if self._watch else {})

    def describe(self, spec: Spec, known: Known) -> Description:
        """Build the algorithm, and say what it is."""
        factory = self._load(spec, known)
        try:
            algorithm = self._shared()
        except ValueError as error:
            if spec.parameters and not isinstance(error, ContractError):
                raise UsageError(f"{spec}: {error}") from None
            raise
        (kind, traits), entry = factory.identify(algorithm), factory.entry
        values = {name: str(v) if isinstance(v, Spec) else plain(v) for name, v in factory.values.items()}
        methods = frozenset(method.name for method in kind.methods if method.is_in(algorithm))
        methods |= {method.batched for method in kind.methods if method.is_batched_in(algorithm)}
        documentation = inspect.cleandoc(factory.target.__doc__ or "")
        headline = documentation.partition("\n")[0]
        if hasattr(factory.target, "get_params") and not inspect.isclass(factory.target):
            headline = textwrap.shorten(repr(factory.target), 200)  # every Pipeline has the same docstring
        used = self._used(algorithm, called=False)
        digest, files = sources.of_algorithm(factory)
        record = AlgorithmRecord(
            name=str(spec),
            kind=kind.name,
            target=entry.target if entry else spec.name,
            summary=(entry.summary if entry else "") or headline,
            citation=entry.citation if entry else "",
            licence=entry.licence if entry else "",
            parameters=values,
            traits=plain(values_of(traits)),
            source_digest=digest,
            methods=sorted(methods),
        )
        return Description(
            Subject(str(spec), kind.name, traits, methods, values),
            record,
            [*attrs.fields_dict(pkgutil.resolve_name(kind.traits) if kind.traits else Traits)],
            documentation,
            {name: annotation(parameter) for name, parameter in factory.declared.items()},
            self.versions(),
            files,
            factory.names(),
            used,
            factory.seeded,
        )

    def documentation(self, spec: Spec, known: Known) -> str:
        """The algorithm's docstring, which can be read though it cannot be built."""
        with self._build():
            return inspect.cleandoc(find_target(spec, find_entry(spec, known)).__doc__ or "")

    def reference(self, assignment: Assignment) -> str:
        """The name of the algorithm that its kind sets beside this one, if any."""
        kind = assignment.known.kinds[assignment.subject.kind]
        if not kind.reference_for:
            return kind.reference
        self._load(assignment.spec, assignment.known)
        context = self._context(assignment, assignment.settings.options)
        return str(pkgutil.resolve_name(kind.reference_for)(context, self._shared()) or "")

    def infer(self, assignment: Assignment) -> tuple[dict[str, Any], list[Fault]]:
        """The traits that its kind finds it to have, and the calls that failed meanwhile."""
        context, infers = (
            self._context(assignment, {}),
            assignment.known.kinds[assignment.subject.kind].infers,
        )
        trial = self._trial(assignment, Job("infer"), context, Artefacts(assignment.store), ())
        return dict(pkgutil.resolve_name(infers)(trial)), trial.faults

    def digests(self, spec: Spec, known: Known, studies: Sequence[str]) -> dict[str, str]:
        """The digests of the algorithm's code and of each study's package, by name."""
        packages = {target.partition(":")[0].partition(".")[0]: target for target in studies}
        description = self.describe(spec, known)
        named = sources.named_files(description.subject.parameters.values())
        return {spec.name: sources.digest(named, description.record.source_digest.encode())} | {
            name: sources.digest(sources.source_files(pkgutil.resolve_name(target)))
            for name, target in packages.items()
        }

    def open_data(
        self, layouts: Sequence[Dataset], path: Path, settings: Settings, workers: int, store: Path, key: str
    ) -> DataRecord:
        """Open ``path`` with the first layout that recognises it, and keep the result under ``key``."""
        from snellen.data.layouts.side_files import unread_files
        from snellen.data.sets.image_sets import ImageSet

        request = DataRequest(
            path.resolve(),
            settings,
            workers,
            lambda done, total: self._heartbeat.beat(Phase.HARNESS, done, total),
        )
        notes = []
        for entry in layouts:
            try:
                layout = pkgutil.resolve_name(entry.target)()
                if not layout.recognises(request.path):
                    continue
            except UsageError:
                raise
            except Exception as error:  # one plugin's layout must not hide the others
                notes.append(f"The layout {entry.name} failed and was passed over: {Fault.of(error).message}")
                continue
            if settings.only and not getattr(layout, "obeys_only", False):
                raise UsageError(
                    f"--only chooses among a plain folder's images, but {path} is laid out as {entry.name}."
                )
            data = layout.open(request)
            Artefacts(store).put(key, data)
            notes += map(str, data.notes)
            return DataRecord(
                path=str(path),
                layout=entry.name,
                digest=str(data.digest),
                white=int(data.white),
                samples_digest=str(getattr(data, "samples_digest", "")),
                notes=notes,
                depth=plain(data.depth) if isinstance(data, ImageSet) else {},
            )
        notes += unread_files(request.path) if request.path.is_dir() else []
        known = "".join(f"\n  {entry.name}: {entry.summary}" for entry in layouts) or " it has none."
        raise UsageError("\n".join([f"{path} is in none of the layouts for this kind:{known}", *notes]))

    def prepare(self, study: Study) -> None:
        """Import a study ahead of its jobs."""
        pkgutil.resolve_name(study.target)

    def _study(self, assignment: Assignment, study: Study) -> tuple[Experiment, Context]:
        return pkgutil.resolve_name(study.target)(), self._context(assignment, study.options)

    def _context(self, assignment: Assignment, defaults: Mapping[str, Any]) -> Context:
        key = assignment.data_key
        if key and key not in self._data:
            self._data[key] = Artefacts(assignment.store).get(key)
        chosen = assignment.settings.options
        options = {name: chosen.get(name, default) for name, default in defaults.items()}
        data, perturbations = self._data[key] if key else None, {p.name: p for p in assignment.perturbations}
        return Context(
            assignment.subject,
            assignment.settings,
            data,
            options,
            perturbations,
            assignment.headlines_only,
            lambda name, seed: Factory(parse(name), assignment.known).build(seed),
        )

    def advance(
        self,
        assignment: Assignment,
        study: Study,
        history: Sequence[tuple[Job, str | None]],
        artefacts: Container[str],
        cut: bool = False,
    ) -> Advance:
        """The study's next round, or else its summary, which is all that is asked of one that is ``cut`` short."""
        experiment, context = self._study(assignment, study)
        done = Done(
            [(job, observations.decode(text)) for job, text in history if text is not None],
            [job for job, text in history if text is None],
            artefacts,
        )
        planned = [] if cut else list(filter(assignment.includes, experiment.plan(context, done) or ()))
        if len({job.key for job in planned}) < len(planned):
            raise ContractError(f"The study {study.name} planned two jobs with one key.")
        seen = {job.key for job, _ in history}
        if jobs := [attrs.evolve(j, arguments=plain(j.arguments)) for j in planned if j.key not in seen]:
            return Advance(jobs, divisible=bool(getattr(experiment, "divisible", False)))
        with contextlib.ExitStack() as stack:
            if cut:
                from snellen.stats.intervals.over_scenes import cut_short  # here, as scipy is slow to import

                stack.enter_context(cut_short())
            summary = experiment.summarise(context, done)
        if not isinstance(summary, Summary):
            raise ContractError(f"summarise() returned {type(summary).__name__}, not snellen.Summary.")
        swept = {str(row.condition.get("perturbation")) for row in summary.measurements}
        summary.level_units.update({k: own.unit for k, own in context.perturbations.items() if k in swept})
        return Advance([], plain(summary))

    def _trial(
        self, assignment: Assignment, job: Job, context: Context, artefacts: Artefacts, fatal: Container[int]
    ) -> GuardedTrial:
        factory = self._load(assignment.spec, assignment.known)
        return GuardedTrial(
            job, context, factory, self._shared, artefacts, self._heartbeat, fatal, self._warm
        )

    def run(self, assignment: Assignment, study: Study, job: Job, fatal: Container[int]) -> Outcome:
        """One job."""
        before = self._once_only()
        experiment, context = self._study(assignment, study)
        artefacts = Artefacts(assignment.store)
        outcome = _outcome(
            experiment, job, self._trial(assignment, job, context, artefacts, fatal), artefacts
        )
        used = self._used(self._algorithm, called=outcome.successes > 0)
        return attrs.evolve(outcome, used=used, compiling=self._once_only() - before)

    def assist(self, assignment: Assignment, study: Study, job: Job) -> Outcome | None:
        """One job, as a helper that sends its calls away; or None if it needs the algorithm itself."""
        compiled = compile_seconds()
        experiment, context = self._study(assignment, study)
        artefacts = Artefacts(assignment.store)
        trial = RelayedTrial(job, context, assignment.known, artefacts, self._relay)
        try:
            outcome = _outcome(experiment, job, trial, artefacts)
        except NeedsAlgorithm:
            return None
        return attrs.evolve(outcome, compiling=compile_seconds() - compiled)

    def serve(self, assignment: Assignment, job: Job, request: Request, fatal: Container[int]) -> Served:
        """Make the calls that a helper has sent."""
        compiled, context = compile_seconds(), Context(assignment.subject, assignment.settings)
        trial = self._trial(assignment, job, context, Artefacts(assignment.store), fatal)
        trial.calls, trial.stimuli, content = request.calls, request.stimuli, None
        with contextlib.suppress(Exception):  # whatever cannot travel is done here, with the rest of its job
            if request.part:
                trial.use_part(request.part)
            (action, arguments), before = pickle.loads(request.content), _global_generators()
            answer = getattr(trial, action)(*arguments)
            if _global_generators() == before:  # or its answers would depend on the other jobs' calls
                content = pickle.dumps(answer)
        used = self._used(self._algorithm, called=trial.successes > 0)
        return Served(
            content,
            trial.faults,
            trial.successes,
            trial.seconds,
            used,
            compile_seconds() - compiled,
            trial.calls,
            trial.stimuli,
        )

    def predict(
        self,
        assignment: Assignment,
        study: Study,
        model: Any,
        paths: Sequence[Path],
        depth: Mapping[str, Any] | None = None,
    ) -> list[Any] | None:
        """What a study's model says of each image or pair, or None if it is not a model that predicts."""
        from snellen.data.files.bit_depth import read_together

        experiment, context = self._study(assignment, study)
        if not hasattr(experiment, "predict"):
            return None
        count = getattr(experiment, "inputs", 1)
        if len(paths) % count:
            raise UsageError(f"The model of the {study.name} study takes images {count} at a time.")
        predictions, artefacts = [], Artefacts(assignment.store)
        for group in (paths[i : i + count] for i in range(0, len(paths), count)):
            images = read_together(group, context.white.bit_length(), depth)
            job = Job("predict", context.seed("predict"))
            trial = self._trial(assignment, job, context, artefacts, ())
            shown = images if context.subject.traits.colour else [image.grey() for image in images]
            with contextlib.suppress(TrialFailed):
                predictions.append(
                    {"images": list(map(str, group))} | plain(experiment.predict(model, shown, trial))
                )
            if trial.faults:
                raise RuntimeError(f"the algorithm failed on {group[0]}: {trial.faults[0].message}")
        return predictions


def _outcome(
    experiment: Experiment, job: Job, trial: GuardedTrial | RelayedTrial, artefacts: Artefacts
) -> Outcome:
    # So that an algorithm that draws from the global generators is repeatable too.
    seed = derive_seed("global", job.seed) % 2**32
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    started, observation = time.perf_counter(), None
    try:
        observation = observations.encode(experiment.run(job, trial))
    except TrialFailed:
        pass
    except StoreError:
        raise
    except Exception as error:
        trial.faults.append(Fault.of(error))
    seconds = time.perf_counter() - started
    return Outcome(
        observation, trial.faults, trial.calls, trial.successes, seconds, trial.stimuli, artefacts.kept
    )


def _global_generators() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def _library_versions() -> dict[str, str]:
    """The versions of the libraries that every run rests on, and of those that the algorithm imported."""
    versions = {
        name: metadata.version(name) for name in ("numpy", "scipy", "numba", "pillow", "scikit-image")
    }
    for name, module in list(sys.modules.items()):
        if "." not in name and not name.startswith("_") and name not in sys.stdlib_module_names:
            version = getattr(module, "__dict__", {}).get("__version__")
            if isinstance(version, str):
                versions.setdefault(name, version)
    return versions
