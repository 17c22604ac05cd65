"""What the user asked for, checked, and the command that asks for it again."""

from collections.abc import Collection, Sequence
from typing import Any

from attrs import frozen

from snellen.contracts.camera import Camera
from snellen.contracts.datasets import Data
from snellen.contracts.errors import UsageError, unknown
from snellen.contracts.hooks import Dataset, Study
from snellen.contracts.spec import Spec, format_value
from snellen.contracts.system import command_lines
from snellen.engine.workers.pool import Pool
from snellen.registry.inventory import Inventory
from snellen.workflows.choices import SETTINGS, Choices
from snellen.workflows.loading import refuse_misnamed, specify
from snellen.workflows.profiles.camera_files import one_line
from snellen.workflows.run.privacy import Privacy

NO_REFERENCE = "none"

_ALWAYS_SAID = ("effort", "seed")


@frozen(kw_only=True)
class Request(Choices):
    """The user's data is either at the path ``data``, or a ``table`` that is already in memory."""

    specs: tuple[Spec, ...]
    inventory: Inventory
    table: Data | None = None
    with_reference: bool = False

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        if not self.specs:
            raise UsageError("Name at least one algorithm; `snellen list` shows those installed.")
        names = [str(spec) for spec in self.specs]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise UsageError(f"{repeated} is named twice.")
        for spec in self.specs:
            refuse_misnamed(spec, self.inventory)
        known = self.inventory.lookup()
        kinds = set(self.inventory.kinds)
        if all(spec.name in known and not spec.pickled for spec in self.specs):
            registered = self.registered_kinds()
            kinds = registered | {k.name for k in known.kinds.values() if registered & k.takes_over.keys()}
        if (kind := self.specs[0].kind) and not any(
            kind in (own, *known.kinds[own].takes_over) for own in kinds
        ):
            raise UsageError(
                f"{names[0]} is of the kind {known[self.specs[0].name].kind}, not {kind}. Leave out --kind."
            )
        self.refuse_foreign_studies(kinds)
        if reference := self.chosen_reference():
            refuse_misnamed(reference, self.inventory)
            if reference.name in known and (theirs := known[reference.name].kind) not in kinds:
                raise UsageError(f"--beside {reference} is of the kind {theirs}, and {names[0]} is not.")
        studies = self.inventory.studies
        for name in self.settings.options.keys() - {option for study in studies for option in study.options}:
            mistake = unknown(
                "option", name, (o for study in studies if study.kind in kinds for o in study.options)
            )
            raise UsageError(
                f"{mistake} An algorithm's own parameter follows its name: {names[0]},{name}=..."
            )
        installed = {entry.name: entry for entry in self.inventory.perturbations}
        for name, levels in self.settings.perturbations.items():
            if name not in installed:
                raise self.inventory.explained(unknown("perturbation", name, installed))
            installed[name].check(levels)
        if self.data and not self.data.exists():
            raise UsageError(f"There is no file or folder {self.data}.")
        if self.settings.real_only and not (self.data or self.table):
            raise UsageError("--real-only scores against your own truth, so it needs --data that has some.")
        if self.settings.only and not self.data:
            raise UsageError("--only chooses among your own images, so it needs --data.")
        if not self.data and (self.settings.roi or self.settings.group_by):
            raise UsageError("--roi and --group-by apply to your own images, so they need --data.")

    def chosen_reference(self) -> Spec | None:
        """The algorithm that ``--beside`` names."""
        return None if self.beside is None or self.beside.lower() == NO_REFERENCE else specify(self.beside)

    def registered_kinds(self) -> set[str]:
        """The kinds that are known without building anything."""
        known = self.inventory.lookup()
        return {known[spec.name].kind for spec in self.specs if spec.name in known and not spec.pickled}

    def refuse_foreign_studies(self, kinds: Collection[str]) -> None:
        """Refuse a study that does not exist, and a choice that holds none for these kinds."""
        own = {study.name for study in self.inventory.studies if study.kind in kinds}
        for name in {*self.studies, *self.settings.upto} - {study.name for study in self.inventory.studies}:
            raise self.inventory.explained(unknown("study", name, own))
        if self.studies and own.isdisjoint(self.studies):
            raise UsageError(
                f"The study {self.studies[0]} is not for {' or '.join(f'{kind}s' for kind in sorted(kinds))}. "
                f"Theirs are: {', '.join(sorted(own))}."
            )

    def privacy(self) -> Privacy:
        sources, names = (
            [self.specs, self.settings.options, self.scheduler, self.chosen_reference()],
            list(map(str, self.specs)),
        )
        return Privacy(sources, self.data, self.pictures, self.settings.group_by, names)

    def pool(self) -> Pool:
        return Pool(1 if self.scheduler else self.jobs, self.timeout, self.memory)

    def studies_for(self, kind: str) -> list[Study]:
        return [
            s
            for s in self.inventory.studies
            if s.kind == kind and (s.name in self.studies or not self.studies)
        ]

    def layouts_for(self, kind: str) -> tuple[Dataset, ...]:
        layouts = (layout for layout in self.inventory.datasets if layout.feeds(self.inventory.kinds[kind]))
        return tuple(sorted(layouts, key=lambda layout: layout.fallback))

    def repeating(self, cuts: Sequence[dict[str, int]]) -> str:
        """The commands that give the same numbers, if each algorithm's studies were cut short at these jobs."""
        limits = self.settings.upto
        asked = all(
            name in limits and jobs in (0, limits[name]) for cut in cuts for name, jobs in cut.items()
        )
        if (
            asked and not self.budget
        ):  # a study may be cut for one algorithm, and whole or skipped for another
            return self.command()
        if all(cut == cuts[0] for cut in cuts):
            return self.command(cut=cuts[0] if cuts else None)
        return "\n".join(self.command([spec], cut=cut) for spec, cut in zip(self.specs, cuts, strict=False))

    def command(
        self, specs: Sequence[Spec] = (), study: str = "", job: str = "", cut: dict[str, int] | None = None
    ) -> str:
        """The command line for this request, or for one algorithm's study or job in it."""
        specs = specs or self.specs
        values = {keyword: entry.of(self) for keyword, entry in SETTINGS.items()}
        values |= {"data": "TABLE.csv"} if self.table else {}
        values |= {"study": (study,)} if study else {}
        values |= {"beside": None} if job else {}
        values["upto"] = {} if job else self.settings.upto | (cut or {})
        words = [
            word
            for keyword, entry in SETTINGS.items()
            if entry.spelling.in_commands and (values[keyword] != entry.default or keyword in _ALWAYS_SAID)
            for word in _words(entry.option, values[keyword])
        ]
        words += ["--replay", job] if job else []
        line = command_lines.join(["snellen", "characterise", *map(str, specs), *words])
        unsaved = ["X and y as a table"] * bool(self.table)
        unsaved += ["the live object's code, and name it as file.py:Name"] * any(s.pickled for s in specs)
        return line + (f"  # first save {', and '.join(unsaved)}" if unsaved else "")


def _words(option: str, value: Any) -> list[str]:
    """A setting as it is typed."""
    if isinstance(value, bool):
        return [f"--{option}" if value else f"--no-{option}"]
    if isinstance(value, Camera):
        texts = [one_line(value)]
    elif isinstance(value, dict):
        texts = [f"{name}={format_value(item)}" for name, item in value.items()]
    elif not isinstance(value, tuple):
        texts = [str(value)]
    elif all(isinstance(item, str) for item in value):
        texts = list(value)
    else:
        texts = [",".join(str(number).removesuffix(".0") for number in value)]
    return [word for text in texts for word in (f"--{option}", text)]
