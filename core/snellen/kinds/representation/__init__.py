"""The studies of a representation, and the layouts of their data."""

from snellen.contracts.hooks import Dataset, Kind, Method, Study

KIND = Kind(
    name="representation",
    summary="Turns each image into a code.",
    methods=[
        Method("encode", "images", check=f"{__name__}.contract:one_each", batch=True),
        Method("fit", "images", batch=True),
        Method("decode", "codes", check=f"{__name__}.contract:one_each", batch=True),
        Method("describe", ("image", "features"), check=f"{__name__}.contract:descriptors"),
        Method("distances", ("codes", "codes"), check=f"{__name__}.contract:distances", batch=True),
    ],
    traits=f"{__name__}.traits:RepresentationTraits",
    checks=f"{__name__}.checks:RepresentationExerciser",
    template=f"{__name__}:template.py.jinja",
    reference_for=f"{__name__}.reference:choose",
    tested_on="represents",
    protocol="Representation",
    stateless=True,
)


_TITLES = {"completeness": "Detail kept", "stability": "Noise", "separability": "Classes told apart"}


def _study(
    name: str, summary: str, version: int = 4, follows: tuple[str, ...] = (), **options: float
) -> Study:
    target = f"{__name__}.{name}:{name.title()}"
    return Study(
        name=name,
        kind="representation",
        target=target,
        real=name == "retrieval",
        summary=summary,
        title=_TITLES.get(name, ""),
        version=version,
        options={"stimuli": "auto", **options},
        follows=follows if name == "cost" else (*follows, "camera"),
        headline=True,
    )


STUDIES = [
    _study("retrieval", "Do images of one class have the nearest codes?"),
    _study(
        "invariance",
        "How far does its code move when the input is moved, turned, scaled, dimmed or partly hidden?",
        follows=("gain", "perturbations"),
        movement_tolerance=0.2,
    ),
    _study("completeness", "Can the input be rebuilt from its code?"),
    _study("stability", "How many components of its code rise above the noise?"),
    _study("separability", "With the code's own noise as the kernel, which classes can be told apart?"),
    _study("cost", "How much time and memory does encoding take?", version=1),
]

DATASETS = [
    Dataset(
        name="label-table",
        target="snellen.data.layouts.labelled.label_table:LabelTable",
        summary="A CSV table with the columns path and label, and perhaps split and group.",
        kinds=("representation", "classifier"),
    ),
    Dataset(
        name="class-folders",
        target="snellen.data.layouts.labelled.class_folders:ClassFolders",
        summary="Images in a folder for each class or named <class>-<n>, perhaps under train and test.",
        kinds=("representation", "classifier"),
    ),
]
