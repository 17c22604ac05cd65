"""What the user asked for, checked, and the command that asks for it again."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from snellen.contracts.errors import UsageError, unknown
from snellen.contracts.hooks import Dataset, Study
from snellen.contracts.settings import Settings
from snellen.contracts.spec import Spec, format_value
from snellen.engine.limits import DEFAULT_TIMEOUT
from snellen.engine.pool import Pool
from snellen.engine.targets import find_entry
from snellen.registry.catalogue import Catalogue


@frozen(kw_only=True)
class Request:
    specs: tuple[Spec, ...]
    catalogue: Catalogue
    settings: Settings
    data: Path | None = None
    studies: tuple[str, ...] = ()
    jobs: int | None = None
    timeout: float = DEFAULT_TIMEOUT
    memory: float | None = None
    scheduler: str | None = None

    def __attrs_post_init__(self) -> None:
        if not self.specs:
            raise UsageError("Name at least one algorithm; `snellen list` shows those installed.")
        names = [str(spec) for spec in self.specs]
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise UsageError(f"{repeated} is named twice.")
        for spec in filter(None, [*self.specs, *(joined.representation for joined in self.specs)]):
            find_entry(spec, self.catalogue.lookup())
        studies = self.catalogue.studies
        for name in set(self.studies) - {study.name for study in studies}:
            raise unknown("study", name, (study.name for study in studies))
        options = {option for study in studies for option in study.options}
        for name in self.settings.options.keys() - options:
            raise unknown("option", name, options)
        if self.data and not self.data.exists():
            raise UsageError(f"There is no file or folder {self.data}.")
        if not self.data and (self.settings.roi or self.settings.group_by):
            raise UsageError("--roi and --group-by apply to your own images, so they need --data.")

    def pool(self) -> Pool:
        return Pool(1 if self.scheduler else self.jobs, self.timeout, self.memory)

    def studies_for(self, kind: str) -> list[Study]:
        return [
            s
            for s in self.catalogue.studies
            if s.kind == kind and (s.name in self.studies or not self.studies)
        ]

    def layouts_for(self, kind: str) -> tuple[Dataset, ...]:
        layouts = (layout for layout in self.catalogue.datasets if kind in layout.kinds)
        return tuple(sorted(layouts, key=lambda layout: layout.fallback))

    def command(self, specs: Sequence[Spec] = (), study: str = "", job: str = "") -> str:
        """The command line for this request, or for one algorithm's study or job in it."""
        specs, settings = specs or self.specs, self.settings
        options = [
            ("kind", specs[0].kind),
            ("data", self.data),
            *(("study", name) for name in ([study] if study else self.studies)),
            ("effort", settings.effort),
            ("seed", settings.seed),
            ("noise", settings.noise and ",".join(str(level).removesuffix(".0") for level in settings.noise)),
            ("gain", settings.gain or None),
            *(
                ("perturb", f"{name}={format_value(levels)}")
                for name, levels in settings.perturbations.items()
            ),
            ("bit-depth", settings.bit_depth),
            ("roi", settings.roi and ",".join(map(str, settings.roi))),
            ("group-by", settings.group_by),
            *(("set", f"{name}={format_value(value)}") for name, value in settings.options.items()),
            ("timeout", None if self.timeout == DEFAULT_TIMEOUT else self.timeout),
            ("memory", self.memory),
            ("replay", job or None),
        ]
        words = [word for name, value in options if value is not None for word in (f"--{name}", str(value))]
        line = shlex.join(["snellen", "characterise", *map(str, specs), *words])
        live = any(spec.pickled for spec in specs)
        return line + ("  # first save the live object's code, and name it as file.py:Name" if live else "")
