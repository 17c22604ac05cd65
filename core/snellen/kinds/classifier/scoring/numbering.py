"""A classifier's answers as indices into the data's classes."""

import functools
import itertools
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from snellen import Array
from snellen.data.files.folders import natural_order
from snellen.data.files.tables.cells import is_number
from snellen.data.sets.tabular.abstentions import is_abstention, may_be_unknown
from snellen.data.sets.tabular.features import label_text
from snellen.kinds.classifier.scoring.class_names import listed, match_classes

_FRACTION = re.compile(r"-?\d+(\.\d+|(\.\d+)?e-\d+)")


class Numbering:
    """An answer that is none of ``classes`` has their count for its index.

    Args:
        declared: The classes in the model's traits.
        attribute: Reads one of the model's attributes, or gives None.
    """

    def __init__(
        self, classes: Sequence[str], declared: Sequence[str] | None, attribute: Callable[[str], Any]
    ) -> None:
        self._classes, self._declared, self._attribute = classes, declared, attribute
        # Of a trained model: the names that it declares, all that it has used, and their places in the data.
        self.names: list[str] = []
        self._met: dict[str, None] = {}
        self._places: dict[str, int] = {}

    def indices(self, labels: Array, learnt: bool = False) -> Array:
        """One that ``learnt`` from the data answers with the indices that it was given."""
        if labels.dtype.hasobject:  # which may not be comparable
            labels = np.array([label_text(label) for label in labels], str)
        distinct, which = np.unique(labels, return_inverse=True)
        names = [label_text(label) for label in distinct.tolist()]
        if learnt:
            count = len(self._classes)
            return np.array(
                [min(int(name), count) if name.isdecimal() else count for name in names], np.intp
            )[which]
        self._meet(names)
        return np.array([self._place(name) for name in names], np.intp)[which]

    def _place(self, label: str) -> int:
        """A trained model may answer with a name, or with an index into its own classes or else the data's."""
        count = len(self._classes)
        if label in self._places:
            return self._places[label]
        if self._is_own_index(label):
            return self._place(self.names[int(label)])
        if not self._is_index(label) or int(label) >= count:
            return count
        return self.text_order[int(label)] if self.text_order else int(label)

    @functools.cached_property
    def text_order(self) -> list[int]:
        """The class of each output of a network that names none, where that is not the data's own order.

        ImageFolder, Keras and LabelEncoder all sort names as text, with capitals first and 10 before 2. Classes that
        are numbers, or that the data lists in an order of its own, keep their places.
        """
        classes = list(self._classes)
        if self._attribute("answers_by_place") is not True or classes == sorted(classes):
            return []
        if all(map(is_number, classes)) or classes != sorted(classes, key=natural_order):
            return []
        return sorted(range(len(classes)), key=classes.__getitem__)

    def name_of(self, label: str) -> str:
        """The model's own name for an answer."""
        return self.names[int(label)] if self._is_own_index(label) else label

    def _is_own_index(self, label: str) -> bool:
        return label.isdecimal() and int(label) < len(self.names) and label not in self.names

    def _is_index(self, label: str) -> bool:
        return label.isdecimal() and self._by_place

    @functools.cached_property
    def _by_place(self) -> bool:
        """Whether a number is a class's place. Where the data's classes are numbers, it is taken for a name."""
        numbered = any(name.lstrip("-").isdecimal() for name in self._classes)
        return not numbered or self._attribute("answers_by_place") is True

    def _meet(self, answered: list[str]) -> None:
        """Match a trained model's names to the data's: those that it declares, and any more that it answers with."""
        if not self._met:
            given = self._declared or self._attribute("classes_")
            own = [] if given is None else [label_text(name) for name in given]
            indices = all(self._is_index(name) and int(name) < len(self._classes) for name in own)
            self.names = [] if indices else own
        new = [name for name in answered if name not in self._met and not (self.names and name.isdecimal())]
        if new or not self._met:
            self._met.update(dict.fromkeys([*self.names, *new]))
            declared = match_classes(self.names, self._classes, complete=True)
            others = [name for name in self._met if name not in self.names and not self._is_index(name)]
            others = [name for name in others if name in self._classes or not is_abstention(name)]
            self._places = match_classes(others, self._classes, complete=False) | declared

    @property
    def met_fractions(self) -> bool:
        """Whether it has answered with a number that is neither whole nor a class."""
        return any(_FRACTION.fullmatch(name) and name not in self._places for name in self._met)

    def unmatched(self) -> str:
        """A sentence on the classes that a trained model lacks or, if it declares none, on its strange answers."""
        if self.names:
            problem = "It has no class for these of the data's, so their samples count as wrong"
            names = set(self._classes) - {self._classes[place] for place in self._places.values()}
            names = set(itertools.filterfalse(may_be_unknown, names))
        else:
            problem = "These answers are not among the data's classes, and count as wrong"
            names = {name for name in self._met if self._place(name) == len(self._classes)}
            names = set(itertools.filterfalse(is_abstention, names))
        return f"{problem}: {listed(sorted(names))}." if names else ""
