"""The studies of a representation, and the layouts of their data."""

from snellen.contracts.hooks import Dataset, Study

STUDIES: list[Study] = []

DATASETS = [
    Dataset(
        name="class-folders",
        target="snellen.data.layouts.class_folders:ClassFolders",
        summary="Images in a folder for each class or named <class>-<n>, perhaps under train and test.",
        kinds=("representation", "classifier"),
    ),
]
