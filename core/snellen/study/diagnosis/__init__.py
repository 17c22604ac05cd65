"""Does an algorithm keep its kind's contract and conventions and, if not, what should change?"""

from snellen.contracts.hooks import EVERY_KIND, Study

STUDIES = [
    Study(
        name="diagnosis",
        kind=EVERY_KIND,
        target="snellen.study.diagnosis.study:Diagnosis",
        title="Bug check",
        summary="Does it make one of the usual mistakes, such as changing its input?",
        options={"all_checks": False},
    )
]
