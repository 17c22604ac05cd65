"""The studies of a representation, and the layouts of their data."""

from snellen.contracts.hooks import Dataset, Study

STUDIES: list[Study] = []

DATASETS = [
    Dataset(
        name="label-table",
        target="snellen.data.layouts.label_table:LabelTable",
        summary="A CSV table with the columns path and label, and perhaps split and group.",
        kinds=("representation", "classifier"),
    ),
    Dataset(
        name="class-folders",
        target="snellen.data.layouts.class_folders:ClassFolders",
        summary="Images in a folder for each class or named <class>-<n>, perhaps under train and test.",
        kinds=("representation", "classifier"),
    ),
]
