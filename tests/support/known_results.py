"""Results with known per-scene values, for the statistics of comparing, gating and tuning."""

import numpy as np

import snellen
from snellen.contracts.results import AlgorithmRecord, Provenance, Section

ERROR = snellen.Metric("error", "", "px", "lower", 0.05, relative=True, power=2)
RATE = snellen.Metric("rate", "", "fraction", "higher", 0.02)
TIME = snellen.Metric("time", "", "ms", "lower", 0.2, relative=True, timing=True)


def results(name, values, **records):
    """One algorithm's run, in which each metric has these values for its scenes."""
    rows = [
        metric.measure(
            snellen.stats.rms_interval(np.square(scenes), np.ones(len(scenes)))
            if metric.power == 2
            else snellen.stats.mean_interval(scenes),
            {"noise": 5.0},
            algorithm=name,
            study="s",
            headline=metric.name,
            scenes={str(i): float(value) for i, value in enumerate(np.ravel(scenes))},
        )
        for metric, scenes in values.items()
    ]
    return snellen.Datasheet(
        provenance=Provenance(algorithms=[AlgorithmRecord(name=name)], studies={"detector s": 1}),
        measurements=rows,
        sections=[Section(algorithm=name, study="s", metrics=list(values))],
        **records,
    )
