"""The standard evaluation, and the data layouts that feed it. Both enter by the public hooks."""

from snellen.contracts.hooks import Dataset, Study, hookimpl
from snellen.studies import detector


@hookimpl
def snellen_studies() -> list[Study]:
    return [*detector.STUDIES]


@hookimpl
def snellen_datasets() -> list[Dataset]:
    return [
        Dataset(
            name="sequences",
            target="snellen.data.layouts.sequences:Sequences",
            summary="Oxford or HPatches sequences, with their homographies.",
            kinds=("detector", "matcher"),
        ),
        Dataset(
            name="images",
            target="snellen.data.layouts.folder:Folder",
            summary="An image, or a folder of unlabelled images.",
            kinds=("detector", "matcher", "representation", "operator"),
            fallback=True,
        ),
    ]
