"""Writes docs/functions.md: the public names of snellen.stats, snellen.data and snellen.study, by topic."""

import ast
from pathlib import Path

from snellen import data, stats, study
from snellen.data.imaging import silhouettes

MODULES = data, data.problems, silhouettes, stats, study
PAGE = Path(__file__).parents[2] / "docs" / "functions.md"
COMMAND = "python tests/support/functions_page.py"
_OPENING = f"""# Functions

This is an index of the parts that the built-in studies and algorithms are made of, for use in your own.
`help(snellen.stats.propagate)` gives a name's parameters, units, result and method. [statistics.md](statistics.md)
introduces the statistics, and [api.md](api.md) has the rest of the API. The page is written by
`{COMMAND}`."""

# Each topic, with the packages or modules that its names come from. The first that fits a name is taken.
TOPICS = {
    stats: {
        "95% intervals": "intervals.over_scenes",
        "Comparing figures": "intervals.paired intervals.tolerance intervals.crossing",
        "The size of a test set": "intervals.sample_size",
        "Thresholds that keep a promise": "intervals.guarantees",
        "Where something fails most": "intervals.slice_search",
        "Checking error bars": "intervals.pulls",
        "Checking probabilities": "probabilities.reliability temperature",
        "A classifier's rates": "class_rates",
        "ROC curves and thresholds": "probabilities.roc",
        "Bayes' rule and likelihoods": "probabilities.likelihoods",
        "Comparing histograms": "probabilities.histograms",
        "Noise through a function": "propagation.through_functions",
        "Noise through an image pipeline": "propagation.uncertain_arrays propagation.filters",
        "Fast filters of plain arrays": "propagation.separable propagation.gaussian",
        "Making noise uniform": "propagation.stabilising",
        "Least-squares and robust fits": "fitting.least_squares fitting.losses fitting.derivatives",
        "Counting outliers": "fitting.residual_tails",
        "The Cramér–Rao bound": "fitting.bounds",
        "Principal components": "fitting.components",
        "The relative pose of two cameras": "two_view.pose",
        "Robust geometry of point pairs": "two_view fitting.consensus",
        "Calibration and stereo": "cameras.calibrating cameras.stereo",
        "Measuring noise and blur": "cameras.image_noise cameras.image_blur",
        "A detector's learnt errors": "error_model",
        "Pairing points by position": "matching.association",
        "Matching descriptors": "matching descriptor_matches uniqueness",
        "Checking arguments": "inputs",
    },
    data: {
        "Reading files": "files layouts",
        "Sets of images": "sets",
        "Homographies": "imaging.geometry imaging.warping",
        "Resizing, describing and showing an image": "imaging",
        "Learning a detector's errors": "perturbations.noise_trials perturbations.fingerprints",
        "Noise, blur and other perturbations": "perturbations",
        "Drawn corners, blobs and edges": "synthetic.scenes synthetic.optics",
        "Drawn image pairs": "synthetic.layered_scenes",
        "Drawn calibration targets": "synthetic",
        "The module of [estimators' problems](estimators.md)": "problems",
    },
    study: {
        "A study and its steps": "steps sources",
        "Metrics, pooled over scenes": "metrics pools",
        "Reporting": "summaries slices switches eye_chart",
        "Judging an algorithm's claims": "claims audits",
        "The images to show": "image_data snellen.contracts.batches",
        "Simulating the camera": "photographing",
        "Sweeping perturbations": "sweeping",
        "Time and memory": "cost",
        "Checks, and naming mistakes": "diagnosis",
    },
}
WHOLE = {data.problems: "The problems that estimators solve", silhouettes: "The outlines of shapes"}


def origins(package):
    """The module that each public name comes from, as the package's stub says."""
    stub = ast.parse(Path(package.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    return {alias.name: node.module or alias.name for node in imports for alias in node.names}


def by_topic(package):
    names = {topic: [] for topic in TOPICS[package]}
    places = [(f"{place}.", topic) for topic, own in TOPICS[package].items() for place in own.split()]
    for name, origin in origins(package).items():
        topic = next((topic for place, topic in places if f"{origin}.".startswith(place)), None)
        assert topic, f"Give {package.__name__}.{origin} a topic in {Path(__file__).name}."
        names[topic].append(name)
    return names


def listed(names):
    """Functions first, then classes, then constants."""
    return ", ".join(f"`{name}`" for name in sorted(names, key=lambda n: (n[0].isupper(), n.isupper(), n)))


def page():
    lines = [_OPENING]
    for package in TOPICS:
        lines += ["", f"## {package.__name__}", "", "| For | Names |", "|---|---|"]
        lines += [f"| {topic} | {listed(names)} |" for topic, names in by_topic(package).items()]
    for module, topic in WHOLE.items():
        lines += ["", f"## {module.__name__}", "", f"{topic}: {listed(module.__all__)}."]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
