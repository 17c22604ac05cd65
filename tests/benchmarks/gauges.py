"""The built-in gauges reach an efficiency of 0.8 with variances that hold; and AIAG's example, if its table is named."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "support"))
from harness import run_study

import snellen
from snellen.kinds.gauge.capability.table import PartTable

AIAG = {
    "interaction_f": 0.434,
    "repeatability_sd": 0.199933,
    "reproducibility_sd": 0.226838,
    "grr_sd": 0.30237,
}
AIAG |= {"part_sd": 1.042327, "grr": 0.2786, "distinct_categories": 4}

met = []
for table in sys.argv[1:]:
    data = PartTable().open(snellen.DataRequest(Path(table)))
    for row in run_study("stored-readings", "capability", data=data).measurements:
        print(f"{row.metric}: {row.value:.6f}, published {AIAG[row.metric]}")
        met.append(abs(row.value / AIAG[row.metric] - 1) < 1e-3)
for name in "caliper", "circle-gauge":
    sheet = run_study(name, "accuracy", effort="standard")
    efficiency = next(row for row in sheet.measurements if row.metric == "efficiency")
    print(f"{name}: efficiency {efficiency.value:.2f}, variance {sheet.verdicts[0].verdict}")
    met.append(efficiency.value >= 0.8 and sheet.verdicts[0].verdict == "supported")
sys.exit(not all(met))
