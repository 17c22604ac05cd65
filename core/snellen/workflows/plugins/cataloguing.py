"""A catalogue: a folder with a datasheet for each installed algorithm, and an index of them all."""

import contextlib
import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from snellen.contracts import clock
from snellen.contracts.errors import UsageError, unknown
from snellen.contracts.hooks import Algorithm
from snellen.contracts.masking import masked
from snellen.engine.building.targets import missing_requirement
from snellen.engine.pacing import share_of
from snellen.registry.inventory import inventory
from snellen.report import files, index
from snellen.report.ownership import OwnedFiles, locked
from snellen.workflows import arguments
from snellen.workflows.datasheet import Datasheet
from snellen.workflows.run import folders
from snellen.workflows.run.characterisation import characterise, prepare
from snellen.workflows.run.model_files import replaced
from snellen.workflows.run.privacy import Privacy
from snellen.workflows.run.workspace import find_store, is_unfinished

_OF_THE_OUTPUT = ("overwrite", "resume", "progress")
_LATE = "The budget ran out before it. snellen characterise --new adds it."
_EARLIER_INDEX = "earlier-index.html"
_NOT_RUN = "Not run yet: snellen characterise --new adds them."
_DOWNLOADS = "Each downloads a model, so it runs only when named: snellen characterise --new NAME"
_MODEL_HUBS = {"huggingface_hub", "timm", "transformers"}


def downloads(entry: Algorithm) -> bool:
    """Whether it needs a library that fetches pretrained models."""
    return not _MODEL_HUBS.isdisjoint(" ".join(entry.requires).split())


def _next_budget(end: float, algorithms: int) -> float:
    """The seconds from the command's start at which the next of so many algorithms must be done."""
    now = time.monotonic()
    if (share := share_of(end - now, algorithms)) is None:
        raise UsageError(_LATE)
    return now - clock.present().began + share


class Catalogue:
    """The datasheets in the subfolders of ``folder``. Of two for one algorithm, the later counts."""

    def __init__(self, folder: Path) -> None:
        folder = arguments.path("out", folder)
        if folder.is_file() or (folder / files.RESULTS).exists():
            raise UsageError(f"{folder} is not a catalogue's folder. Choose another --out.")
        self.folder, self.page = folder, folder / files.INDEX
        self._installed = inventory()
        self._reasons: dict[str, str] = {}
        self._linked: set[Path] = set()
        rows = []
        for file in sorted(folder.glob(f"*/{files.RESULTS}")):
            with contextlib.suppress(UsageError):  # a damaged datasheet counts as none
                if file.with_name(files.PAGE).is_file():
                    rows += index.rows_of(files.read_results(file), file.parent.name)
        self._rows = {row.overview.algorithm.name: row for row in sorted(rows, key=lambda row: row.started)}

    def fill(
        self, names: Sequence[str] = (), *, new: bool = False, kind: str | None = None, **settings: Any
    ) -> Iterator[tuple[str, Datasheet | str]]:
        """Characterise ``names``, or every available algorithm of ``kind``, and keep the index up to date.

        One that downloads a model is run only if it is named.

        Args:
            new: Only those that have no datasheet here, or one of another version or of other weights.
            settings: For :func:`snellen.characterise`. A ``budget`` is for all of them together.

        Yields:
            Each name with its datasheet, or with the reason why these settings give it none.
        """
        chosen = list(names) or self._available(kind, settings.get("study") or ())
        OwnedFiles(self.folder).refuse_foreign([] if self._has_unlisted_index() else [files.INDEX])
        privacy = Privacy()
        if chosen:  # a mistake that every run would repeat is refused once
            request, _ = prepare(
                chosen, {key: value for key, value in settings.items() if key not in _OF_THE_OUTPUT}
            )
            privacy = request.privacy()
        overwrite, resume = bool(settings.get("overwrite")), bool(settings.get("resume"))
        if new or resume:
            chosen = [name for name in chosen if self._lacks(name)]
        elif not overwrite and (held := [name for name in map(masked, chosen) if name in self._rows]):
            raise UsageError(
                f"{self.folder} already holds a datasheet of {held[0]}. "
                "Add --new for only those that it lacks, or --overwrite, or choose another --out."
            )
        command = clock.present()
        command.runs, command.budget = len(chosen), settings.get("budget")
        end = command.began + (command.budget or math.inf)
        for done, name in enumerate(chosen):
            try:
                if end < math.inf:
                    settings["budget"] = _next_budget(end, len(chosen) - done)
                datasheet = self._characterise(name, kind, settings)
            except UsageError as error:  # it needs a parameter, say, or data in another layout
                self._reasons[name] = privacy.text(str(error))
                yield name, str(error)
            else:
                yield name, datasheet
        if chosen and not self._rows:
            raise UsageError("No algorithm could be run, for the reasons above.")
        self.write_index()

    def _characterise(self, name: str, kind: str | None, settings: dict[str, Any]) -> Datasheet:
        latest = folders.default_folder([name], self.folder, resume=True)
        unfinished = is_unfinished(latest) or (
            bool(find_store(latest)) and not (latest / files.RESULTS).exists()
        )
        if masked(name) in self._rows and settings.get("overwrite"):
            used: Path | None = self.folder / self._rows[masked(name)].folder
        else:
            used = latest if unfinished else None
        resume = unfinished and bool(settings.get("resume"))
        settings = settings | {"resume": resume, "overwrite": bool(used) and not resume}
        with folders.output_folder(used, [name], self.folder) as folder:
            datasheet = characterise(
                name, out=folder, kind=None if name in self._installed.origins else kind, **settings
            )
        if not used and datasheet.skipped and not (datasheet.sections or datasheet.failures):
            OwnedFiles(folder).clear()  # or --new would take an empty page for its datasheet
            raise UsageError(datasheet.skipped[0].reason)
        self._rows |= {row.overview.algorithm.name: row for row in index.rows_of(datasheet, folder.name)}
        folders.note_datasheet([name], folder / files.PAGE, self._installed)
        self.write_index()
        return datasheet

    def _available(self, kind: str | None, studies: Sequence[str]) -> list[str]:
        found = self._installed
        if kind is not None:
            found.lookup().kind(kind)
        for study in set(studies) - {own.name for own in found.studies}:
            raise unknown("study", study, (own.name for own in found.studies))
        kinds = {own.kind for own in found.studies if own.name in studies} if studies else set(found.kinds)
        entries = sorted(
            found.algorithms, key=lambda entry: (list(found.kinds).index(entry.kind), entry.name)
        )
        return [
            e.name
            for e in entries
            if e.kind in kinds and kind in (None, e.kind) and not (missing_requirement(e) or downloads(e))
        ]

    def _lacks(self, name: str) -> bool:
        row, plugin = self._rows.get(masked(name)), self._installed.origins.get(name)
        if row is None or replaced(row.overview.algorithm.files) or is_unfinished(self.folder / row.folder):
            return True
        return bool(plugin and row.versions.get(plugin.distribution) != plugin.version)

    def write_index(self) -> None:
        absent = {
            entry.name: self._reasons.get(entry.name)
            or missing_requirement(entry)
            or (_DOWNLOADS if downloads(entry) else _NOT_RUN)
            for entry in self._installed.algorithms
            if entry.name not in self._rows
        }
        absent |= {
            plugin.distribution: masked(f"Broken: {plugin.problem}") for plugin in self._installed.broken
        }
        page = index.render(list(self._rows.values()), absent, self._installed.kinds).encode(
            errors="backslashreplace"
        )
        with folders.writing_to(self.folder), locked(self.folder, wait=True):
            own = OwnedFiles(self.folder)
            if self._has_unlisted_index():  # whether it was edited cannot be told, so a copy stays
                own.write(_EARLIER_INDEX, earlier := (self.folder / files.INDEX).read_bytes())
                own.adopt(files.INDEX, earlier)
            self.page = own.write(files.INDEX, page)
        for folder in {self.folder / row.folder for row in self._rows.values()} - self._linked:
            # A run that holds the folder writes the link itself, and one that cannot be written goes without.
            with contextlib.suppress(UsageError, OSError), locked(folder):
                files.link_to_catalogue(folder)
            self._linked.add(folder)

    def _has_unlisted_index(self) -> bool:
        """Whether the index is a catalogue's that no ledger lists, as 0.3.0 left it."""
        return files.INDEX not in OwnedFiles(self.folder).names and files.is_catalogue(self.folder)
