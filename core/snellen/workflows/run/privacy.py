"""What is taken out of every study's results before anyone sees them, since reports get published."""

import contextlib
import functools
import hashlib
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import attrs

from snellen.contracts.errors import UsageError
from snellen.contracts.exhibits import Level, Strip
from snellen.contracts.masking import MASK, Mask, is_secret, secrets_in
from snellen.contracts.results import (
    AlgorithmRecord,
    DataRecord,
    Finding,
    Metric,
    Provenance,
    Results,
    Section,
)
from snellen.contracts.system import command_lines
from snellen.data.files.image_files import SUFFIXES
from snellen.workflows import arguments
from snellen.workflows.run.pseudonyms import DATA, Pseudonyms, holds_medical, is_medical

T = TypeVar("T")

# Fields that programs read, and that hold nothing of the user's.
_FIXED = {"base64", "code", "digest", "format", "kind", "layout", "machine", "metric", "outcome", "role"}
_FIXED |= {"secrets_check", "source_digest", "started", "stimuli", "studies", "study", "unit", "verdict"}
_FIXED |= {"folder", "samples_digest", "upto", "versions"}
_ANY_HOME = re.compile(r"(?<![\w.~/-])/(?:home|Users)/[^/\s]+(?=/)")  # a cluster's worker has its own
_TEXTS_SAMPLED = 500  # of an opened table, to learn whether it lists medical images
_LEFT_OUT = "Pictures and file names are left out; --pictures keeps them."
COMMENT = "  # first "


class Privacy:
    """Masks secrets and the home folder, and withholds pictures and file names where that is due.

    Args:
        sources: The algorithms and options, in which secrets are looked for.
        pictures: Whether to keep pictures and file names. None keeps them unless the data is medical.
        names: The algorithms' names, which must stay distinct.
    """

    def __init__(
        self,
        sources: Iterable[Any] = (),
        data: Path | None = None,
        pictures: bool | None = True,
        group_by: str | None = None,
        names: Sequence[str] = (),
    ) -> None:
        self._sources, self._data, self._pictures, self._group_by = list(sources), data, pictures, group_by
        self._names, self._listed = names, list[str]()
        self._mask = Mask(*self._sources)
        self.withholds = pictures is False or bool(pictures is None and data and holds_medical(data))

    @classmethod
    def of_stored(cls, run: Results, pictures: bool | None, data: Path | None = None) -> "Privacy":
        """For a finished run, which may have been stored with everything in it."""
        stored = run.provenance
        data = data or (arguments.path("data", stored.data[0].path) if stored.data else None)
        sources = [stored.settings, *([record.name, record.parameters] for record in stored.algorithms)]
        names = [record.name for record in stored.algorithms]
        privacy = cls(sources, data, pictures, stored.settings.get("group_by"), names)
        scenes = list(dict.fromkeys(scene for row in run.measurements for scene in row.scenes))
        if data and not data.is_dir():  # the scenes' names are all that is known of its files
            privacy.learn_listed(lambda: scenes)
        return privacy

    def learn_parameters(self, record: AlgorithmRecord) -> AlgorithmRecord:
        """Look for secrets in defaults and in live objects too. Returns ``record`` with their check."""
        self._sources.append(record.parameters)
        self._mask = Mask(*self._sources)
        if not (secrets := sorted(secrets_in(record.parameters))):
            return record
        # 16 bits of a slow hash: enough to notice a change, and too few to confirm a guess.
        check = hashlib.scrypt(ascii(secrets).encode(), salt=b"snellen", n=1 << 14, r=8, p=1, dklen=2)
        return attrs.evolve(record, secrets_check=check.hex())

    def learn_listed(self, texts: Callable[[], Iterable[str]]) -> None:
        """Take in the names that a table lists, as its images may lie anywhere."""
        if self._data is None or self._pictures:
            return
        sample = [self._data.parent / text for text in itertools.islice(texts(), _TEXTS_SAMPLED)]
        medical = any(map(is_medical, sample))
        self.withholds |= medical
        if medical or (self.withholds and any(path.suffix.lower() in SUFFIXES for path in sample)):
            self._listed += texts()
            self.__dict__.pop("_pseudonyms", None)

    @functools.cached_property
    def _pseudonyms(self) -> Pseudonyms:
        assert self._data
        spared = [word for name in self._names for word in re.findall(r"(?:^|[(+:])([\w.-]+)", name)]
        return Pseudonyms(self._data, self._group_by, self._listed, spared)

    @property
    def _hides_names(self) -> bool:
        return self.withholds and self._data is not None

    def masked(self, text: str) -> str:
        """``text`` for the user's own eyes: without secrets, but with the names of the files."""
        masked = self._mask(text)
        if text in self._names:  # two may differ in nothing but a secret
            number = [name for name in self._names if self._mask(name) == masked].index(text) + 1
            return f"{masked} ({number})" if number > 1 else masked
        return masked

    def text(self, text: str) -> str:
        """``text`` as it may be published."""
        return self._hide(self.masked(text))

    def job(self, published: str) -> str:
        """The key of the job that a replay command names."""
        return self._pseudonyms.reveal(published) if self._hides_names else published

    def publish(self, record: T) -> T:
        """Results, or a part of them, as they may be published."""
        published: T = self._published(record, functools.cache(self.text))
        return published

    def _published(self, value: Any, text: Callable[[str], str], name: str = "") -> Any:
        if name and is_secret(name, value):
            return MASK
        if isinstance(value, str):
            return text(value)
        if isinstance(value, (list, tuple)):
            # A column may have a cell for every sample, so each different one is looked at once.
            if set(map(type, value)) <= {str}:
                shown = {item: self._published(item, text, name) for item in dict.fromkeys(value)}
                return type(value)(map(shown.get, value))
            return type(value)(
                item if isinstance(item, float) else self._published(item, text, name) for item in value
            )
        if isinstance(value, dict):
            return {text(str(key)): self._published(item, text, str(key)) for key, item in value.items()}
        if not attrs.has(type(value)) or isinstance(value, Metric):
            return value
        own = self._withheld(value)
        for field in attrs.fields_dict(type(value)).keys() - _FIXED - own.keys():
            content = getattr(value, field)
            if field in ("command", "replay"):
                own[field] = "\n".join(map(self._command, content.split("\n")))
            elif field in ("scenes", "weights"):
                rename = self._pseudonyms.of if self._hides_names else text
                own[field] = {rename(scene): figure for scene, figure in content.items()}
            elif field == "files":
                own[field] = {text(file): digest for file, digest in content.items()}
            elif field in ("message", "traceback"):
                own[field] = _ANY_HOME.sub("~", text(content))
            else:
                own[field] = self._published(content, text)
        return attrs.evolve(value, **own)

    def _withheld(self, record: Any) -> dict[str, Any]:
        """The fields that are replaced outright."""
        if self.withholds and isinstance(record, Section):
            listings = [self.publish(listing) for listing in record.listings if not listing.private]
            return {"pictures": [], "listings": listings, "samples": self._unnamed(record.samples)}
        if self.withholds and isinstance(record, Finding) and record.private:
            return {"message": self.text(record.message.removesuffix(record.private)), "private": ""}
        if self.withholds and isinstance(record, Strip):
            return {"original": None}
        if self.withholds and isinstance(record, Level):
            return {"picture": None}
        if self._hides_names and isinstance(record, DataRecord):
            return {"path": DATA, "notes": [*map(self.text, record.notes), _LEFT_OUT]}
        return {"names_withheld": True} if self._hides_names and isinstance(record, Provenance) else {}

    def _unnamed(self, samples: dict[str, Any]) -> dict[str, Any]:
        rename = self._pseudonyms.of if self._hides_names else lambda name: ""
        return {
            heading: list(map(rename, cells)) if heading == "name" else self.publish(cells)
            for heading, cells in samples.items()
        }

    def _command(self, line: str) -> str:
        """A command line, changed word by word so that a shell still reads it."""
        command, _, comment = line.partition(COMMENT)
        try:
            words = command_lines.split(command)
        except ValueError:  # a word holds a line break
            return self.text(line)
        shown = [
            DATA
            if self._hides_names and before == "--data"
            else word
            if word.startswith("--")
            else self._hide(self._mask(word))
            for before, word in itertools.pairwise(["", *words])
        ]
        if shown == words:
            return line
        steps = [comment] * bool(comment)
        steps += [f"put the path of the data in place of {DATA}"] * (DATA in shown)
        steps += [f"put the secret in place of {MASK}"] * any(MASK in word for word in shown)
        return command_lines.join(shown) + (COMMENT + ", and ".join(steps) if steps else "")

    def _hide(self, text: str) -> str:
        return self._pseudonyms.hide(text) if self._hides_names else text


@contextlib.contextmanager
def masking_errors(mask: Callable[[str], str]) -> Iterator[None]:
    """A message may quote an algorithm's parameters, and end up in a public log."""
    try:
        yield
    except UsageError as error:
        error.args = (mask(str(error)),)
        raise
