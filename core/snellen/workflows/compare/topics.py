"""What a comparison asks about: single figures, and sweeps, each as the mean over its levels."""

import itertools
import json
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from attrs import field, frozen

from snellen.contracts.exhibits import Level, Strip
from snellen.contracts.results import Measurement, Metric, Results
from snellen.registry.inventory import inventory
from snellen.stats.intervals.paired import pseudo_values
from snellen.study.sweeping import Sweep, sides
from snellen.workflows.compare.contests import Contest, scene_table
from snellen.workflows.compare.naming import Naming
from snellen.workflows.compare.selection import identity, metric_of


@frozen
class Topic:
    """Each algorithm's figure for one thing. For a sweep, ``curves`` has their figures at the ``levels``."""

    title: str
    metric: Metric
    rows: dict[str, Measurement]
    levels: list[Level] = field(factory=list)
    curves: dict[str, list[Measurement]] = field(factory=dict)
    case: str = "scene"

    @property
    def example(self) -> Measurement:
        return next(iter(self.rows.values()))

    @property
    def study(self) -> str:
        return self.example.study

    def contests(self) -> list[Contest]:
        """One for each pair that has values."""
        rows = [row for row in self.rows.values() if row.value is not None]
        pairs = (Contest.of(*pair, self._tested) for pair in itertools.combinations(rows, 2))
        return [attrs.evolve(contest, title=self.title, case=self.case) for contest in pairs]

    def among_alike(self, inputs: Mapping[str, str]) -> "Topic":
        """If its scenes were drawn, only the largest group of algorithms that share their ``inputs``."""
        if all(row.source != "drawn" for row in self.rows.values()):
            return self
        usual = statistics.mode(inputs[name] for name in self.rows)
        return attrs.evolve(
            self,
            rows={name: row for name, row in self.rows.items() if inputs[name] == usual},
            curves={name: curve for name, curve in self.curves.items() if inputs[name] == usual},
        )

    def over(self, levels: slice, first: str, second: str) -> Contest:
        """The contest of two algorithms over a part of the sweep."""
        one, other = (_mean(self.curves[name][levels], self.metric) for name in (first, second))
        return Contest.of(one, other, self._tested)

    @property
    def _tested(self) -> Metric:
        return attrs.evolve(self.metric, power=1.0) if self.curves else self.metric


def inputs_of(results: Results) -> dict[str, str]:
    """Each algorithm's trait that decides which scenes are drawn for it, such as ``finds="blobs"``, or ""."""
    records = results.provenance.algorithms
    kinds = inventory().kinds if any(record.traits for record in records) else {}
    traits = {record.name: kinds[record.kind].tested_on for record in records if record.kind in kinds}
    return {
        record.name: f'{trait}="{record.traits[trait]}"'
        if (trait := traits.get(record.name)) in record.traits
        else ""
        for record in records
    }


def of_figures(
    results: Results, chosen: Mapping[str, Mapping[tuple[str, ...], Measurement]], naming: Naming
) -> list[Topic]:
    """A topic for each figure among those ``chosen`` for each algorithm."""
    topics = []
    for key in dict.fromkeys(key for own in chosen.values() for key in own):
        rows = {name: own[key] for name, own in chosen.items() if key in own}
        named = max(rows.values(), key=lambda row: bool(row.headline))
        topics.append(Topic(naming.title(named), metric_of(results, named), rows, case=naming.case))
    return topics


def of_sweeps(results: Results, case: str) -> list[Topic]:
    """A topic for each strip, over the levels at which all who have it have a value."""
    known = {(row.algorithm, *identity(row)): row for row in results.measurements if row.value is not None}
    names, topics = [record.name for record in results.provenance.algorithms], []
    for study, strip in _strips(results):
        keys = [(study, strip.metric, json.dumps(level.condition, sort_keys=True)) for level in strip.levels]
        having = [name for name in names if any((name, *key) in known for key in keys)]
        shared = [n for n, key in enumerate(keys) if having and all((name, *key) in known for name in having)]
        if not shared:
            continue
        curves = {name: [known[name, *keys[n]] for n in shared] for name in having}
        if (metric := metric_of(results, curves[having[0]][0])).better in ("higher", "lower"):
            rows = {
                name: attrs.evolve(_mean(own, metric), condition={"sweep": strip.name}, headline=strip.title)
                for name, own in curves.items()
            }
            topics.append(Topic(strip.title, metric, rows, [strip.levels[n] for n in shared], curves, case))
    titles = [topic.title for topic in topics]
    return [
        attrs.evolve(topic, title=f"{topic.title} ({topic.study})")
        if titles.count(topic.title) > 1
        else topic
        for topic in topics
    ]


def _mean(rows: Sequence[Measurement], metric: Metric) -> Measurement:
    """The mean of one algorithm's figures, with each scene's share in it.

    Its interval is the mean of theirs, which holds however the levels depend on one another.
    """
    values, weights = scene_table(rows)
    scenes = dict.fromkeys(scene for row in rows for scene in row.scenes)
    used = [scene for scene in scenes if any(row.scenes.get(scene) is not None for row in rows)]
    shares: dict[str, float | None] = {}
    if len(used) == values.shape[1] and weights.any(axis=1).all():
        each = [pseudo_values(v, metric.power, False, w) for v, w in zip(values, weights, strict=True)]
        shares = dict(zip(used, np.mean(each, axis=0).tolist(), strict=True))
    ends = np.array([[row.low, row.value, row.high] for row in rows], float).mean(axis=0)
    low, value, high = (end if np.isfinite(end) else None for end in ends.tolist())
    return attrs.evolve(
        min(rows, key=lambda row: row.n),
        value=value,
        low=low,
        high=high,
        chance=None,
        limit=None,
        scenes=shares,
        weights={},
        dependence=max(row.dependence for row in rows),
    )


def _strips(results: Results) -> list[tuple[str, Strip]]:
    offered = {(own.study, s.name, s.metric): s for own in results.sections for s in own.strips}
    found = [(study, strip) for (study, *_), strip in offered.items()]
    headlined = {row.study for row in results.measurements if row.headline}
    bare = dict.fromkeys(s.study for s in results.sections if s.study not in {study for study, _ in found})
    inferred = [(study, strip) for study in bare for strip in _from_conditions(results, study)]
    # A study without headlines may perturb images only to test a claim, so it is the last resort.
    return found + [pair for pair in inferred if pair[0] in headlined] or inferred


def _from_conditions(results: Results, study: str) -> Iterator[Strip]:
    """For a study that offers no strips: its main metric, wherever that has a perturbation and a level."""
    rows = [row for row in results.measurements if row.study == study]
    swept = [
        row
        for row in rows
        if "perturbation" in row.condition
        and isinstance(_level(row), int | float)
        and metric_of(results, row).better in ("higher", "lower")
    ]
    headlined = {row.metric for row in rows if row.headline}
    if not (main := max(swept, key=lambda row: row.metric in headlined, default=None)):
        return
    for entry in inventory().perturbations:
        conditions: dict[float, dict[str, object]] = {}
        for row in swept:
            if (row.metric, row.condition["perturbation"]) == (main.metric, entry.name):
                conditions.setdefault(_level(row), row.condition)
        for name, levels in sides(entry, list(conditions)).items():
            if len(levels) > 1 or main.metric not in headlined:  # else it may be that headline again
                steps = [Level(entry.say(at, entry.label), entry.say(at), conditions[at]) for at in levels]
                yield Strip(name, Sweep(name, entry, levels).title, main.metric, steps)


def _level(row: Measurement) -> Any:
    return row.condition.get("level", row.condition.get(row.condition["perturbation"]))
