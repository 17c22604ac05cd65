"""The result records. An undefined value is None, and rates are fractions."""

from typing import Any, Literal

from attrs import field, frozen

from snellen.contracts.exhibits import Chart, Grid, Listing, Picture, Strip

FORMAT = 1

FailureKind = Literal["error", "crash", "timeout", "memory", "contract"]


@frozen(kw_only=True)
class Measurement:
    """One number, with its 95% interval over ``n`` independent scenes.

    Attributes:
        algorithm, study, metric: The names of what was tested, by which study, and of the figure.
        condition: What was varied, such as ``{"noise": 2}``.
        value, low, high: The figure and its interval, in ``unit``, or None where undefined. A rate is a
            fraction.
        chance, limit: The floor and the ceiling, where they exist.
        headline: Whether it belongs on the first screen, and so what to call it there.
        column: Its heading in the table for a paper, if it belongs there.
        source: What it was measured on: "drawn", "sample", "yours" or "machine"; "" if that is unknown.
        scenes: Each scene's own value, or each bundle's of many scenes, for paired comparisons.
        weights: Each scene's weight in ``value``, where they are unequal.
        dependence: How many times wider an interval must be than if the scenes were independent, as where
            each also trained the model that scored the others.
        bias: By how much ``value`` probably exceeds what a large set would give. A paired difference's interval
            grows by the difference of the two.
        doubt: The standard deviation, in a paired difference, of what no scene shows, such as absent classes.
    """

    algorithm: str = ""
    study: str = ""
    metric: str
    condition: dict[str, Any] = field(factory=dict)
    value: float | None
    low: float | None = None
    high: float | None = None
    n: int
    unit: str = ""
    chance: float | None = None
    limit: float | None = None
    headline: str | None = None
    column: str = ""
    source: str = ""
    scenes: dict[str, float | None] = field(factory=dict, repr=False)
    weights: dict[str, float] = field(factory=dict, repr=False)
    dependence: float = field(default=1.0, repr=False)
    bias: float = field(default=0.0, repr=False)
    doubt: float = field(default=0.0, repr=False)


@frozen
class Metric:
    """What a metric means, which way is better, and the smallest difference that matters.

    ``margin`` is in the metric's unit or, if ``relative``, a fraction of its value. A ``timing``
    depends on the machine, and so differs from run to run. The unit ``"fraction"`` is shown as a percentage.
    ``power`` says how scenes' values pool: 1 by their mean, 2 by their root mean square, 0 by their geometric
    mean and −1 by their harmonic mean. ``within`` bounds a figure whose scenes' stand-ins may lie outside.
    ``plain`` is its name for a reader who knows no statistics, such as "Position error", and ``gloss`` explains
    that in a few words. Without them the report uses the headline, and the start of ``meaning``. In a gloss
    ``$noise`` is that part of the condition and ``$change`` the phrase of a strip's level; of several glosses,
    parted by ``|``, the first that can be filled in is used. ``sides`` says what too little and too much mean,
    for a ratio that should be 1, and ``tolerance`` the least and the most at which it is about right, if not 0.8 and
    1.25. ``marks`` are the customary values from which it passes, and beyond which it fails.
    ``where_found`` marks a figure that exists only in the scenes where the
    algorithm succeeded: two algorithms are then compared on the scenes that both have. A ``technical`` metric
    takes more than a gloss to explain, so its headlines are compared and gated, but give way on the scorecard.

    ``name`` is the one that measurements carry, ``meaning`` is a sentence that defines it, and ``unit`` is
    such as ``"px"``. ``better`` is ``"higher"``, ``"lower"``, ``"zero"``, ``"one"`` or ``"neither"``.
    """

    name: str
    meaning: str
    unit: str = ""
    better: Literal["higher", "lower", "zero", "one", "neither"] = "neither"
    margin: float | None = None
    relative: bool = False
    timing: bool = False
    power: float = 1.0
    within: tuple[float, ...] = field(default=(), kw_only=True)
    plain: str = field(default="", kw_only=True)
    gloss: str = field(default="", kw_only=True)
    sides: tuple[str, ...] = field(default=(), kw_only=True)
    tolerance: tuple[float, ...] = field(default=(), kw_only=True)
    marks: tuple[float, ...] = field(default=(), kw_only=True)
    technical: bool = field(default=False, kw_only=True)
    where_found: bool = field(default=False, kw_only=True)

    def measure(
        self, interval: tuple[float, float, float, int], condition: dict[str, Any], **rest: Any
    ) -> Measurement:
        """A measurement of this metric, from (value, low, high, n). NaN becomes None when it is stored."""
        value, low, high, n = interval
        return Measurement(
            metric=self.name,
            condition=condition,
            value=value,
            low=low,
            high=high,
            n=n,
            unit=self.unit,
            **rest,
        )


@frozen(kw_only=True)
class Verdict:
    """The audit of one claim. ``where`` is the condition that decided it, such as "at noise 2", if one did.

    ``claim`` names what the ``algorithm`` said of itself, and ``study`` what tested it. The ``verdict`` is
    ``"supported"``, ``"refuted"`` or ``"inconclusive"``, and ``reason`` says why in words.
    """

    algorithm: str = ""
    study: str = ""
    claim: str
    verdict: Literal["supported", "refuted", "inconclusive"]
    reason: str
    where: str = ""


@frozen(kw_only=True)
class Finding:
    """Something that a ``study`` found about an ``algorithm``: a ``message`` for the user, under a stable ``code``.

    ``brief`` is its line on the first screen: a dozen words that end in what to do. A ``breach`` of the
    contract fails ``snellen check``, and opens the verdict. ``private`` repeats the end of the message if that
    names samples, which is left out wherever file names are.
    """

    algorithm: str = ""
    study: str = ""
    code: str
    message: str
    brief: str = ""
    breach: bool = False
    private: str = ""


@frozen(kw_only=True)
class Failure:
    """``count`` trials that failed in the same way. ``replay`` is a command that repeats the first.

    Attributes:
        algorithm, study, job: Where the first happened.
        kind, message, traceback: How it failed, and what was said.
    """

    algorithm: str
    study: str
    kind: FailureKind
    message: str
    replay: str = ""
    traceback: str = ""
    job: str = ""
    count: int = 1


@frozen(kw_only=True)
class Skipped:
    """A study that gave no answer, and why."""

    algorithm: str
    study: str
    reason: str


@frozen
class Citation:
    """A measurement of the same section, from which a sentence was built."""

    sentence: str
    metric: str
    condition: dict[str, Any]


@frozen(kw_only=True)
class Section:
    """A study's part of the report. The fields up to ``seconds`` are the engine's.

    Attributes:
        method: How the numbers were made, in two sentences.
        strengths, weaknesses: Plain sentences for the first screen.
        notes: Crops and anything else that qualifies the numbers.
        subsample: A sentence for the first screen, if only a part of the data was used.
        level_units: The unit of the levels of each perturbation that its conditions name. The engine fills it.
        samples: The columns of ``samples.csv``, by heading. That headed ``name`` names the samples.
        strips: The rows that it offers to the eye chart.
        stimuli: A digest of the inputs that the algorithm was shown in the first round.
        seconds: How long the jobs took, added over the workers.
        jobs, planned: How many jobs were summarised, and how many had been planned: more, if it was cut short.
    """

    algorithm: str = ""
    study: str = ""
    title: str = ""
    version: int = 1
    trials: int = 0
    stimuli: str = ""
    jobs: int = 0
    planned: int = 0
    seconds: float = 0.0
    method: str = ""
    metrics: list[Metric] = field(factory=list)
    strengths: list[str] = field(factory=list)
    weaknesses: list[str] = field(factory=list)
    notes: list[str] = field(factory=list)
    subsample: str = ""
    citations: list[Citation] = field(factory=list)
    charts: list[Chart] = field(factory=list)
    grids: list[Grid] = field(factory=list)
    listings: list[Listing] = field(factory=list)
    pictures: list[Picture] = field(factory=list)
    pictures_title: str = "Worst cases"
    strips: list[Strip] = field(factory=list)
    samples: dict[str, Any] = field(factory=dict, repr=False)
    level_units: dict[str, str] = field(factory=dict)


@frozen(kw_only=True)
class Summary(Section):
    """A study's answer: its ``measurements``, ``verdicts`` and ``findings``, with its method, sentences and exhibits.

    ``models`` holds what the study learnt, by name, as plain data.

    It leaves the ``algorithm`` and ``study`` of every record to the engine.
    """

    measurements: list[Measurement] = field(factory=list)
    verdicts: list[Verdict] = field(factory=list)
    findings: list[Finding] = field(factory=list)
    models: dict[str, Any] = field(factory=dict)


@frozen(kw_only=True)
class LearntModel:
    """Something that a study learnt about an algorithm."""

    algorithm: str
    study: str
    name: str
    content: Any = field(repr=False)


@frozen(kw_only=True)
class AlgorithmRecord:
    """An algorithm as it was run: every parameter, and a digest of its source.

    ``spec`` is how it was named, where ``name`` is a label that replaced that. ``secrets_check`` changes
    with the parameters that are masked. ``upto`` has the number of jobs of each study that was cut short.
    """

    name: str
    spec: str = ""
    kind: str = ""
    target: str = ""
    summary: str = ""
    citation: str = ""
    licence: str = ""
    parameters: dict[str, Any] = field(factory=dict)
    traits: dict[str, Any] = field(factory=dict)
    source_digest: str = ""
    files: dict[str, str] = field(factory=dict)  # the digests of the others that it used, such as weights
    secrets_check: str = ""
    upto: dict[str, int] = field(factory=dict)
    methods: list[str] = field(factory=list)  # those of its kind's that it has
    reference: str = ""  # the algorithm whose figures in ``Results.references`` it is set beside
    reference_note: str = ""  # why some of those are missing


@frozen(kw_only=True)
class DataRecord:
    """The data that the user gave. ``depth`` says how its files' numbers became counts.

    Data that holds an algorithm's answers has a ``samples_digest`` of all else. Runs that share it can be paired.
    """

    path: str
    layout: str
    digest: str
    white: int = 255
    notes: list[str] = field(factory=list)
    depth: dict[str, Any] = field(factory=dict)
    samples_digest: str = ""


@frozen(kw_only=True)
class Provenance:
    """All that is needed to repeat a run."""

    command: str = ""
    started: str = ""
    seconds: float = 0.0
    seed: int = 0
    settings: dict[str, Any] = field(factory=dict)
    studies: dict[str, int] = field(factory=dict)  # versions, by kind and name
    algorithms: list[AlgorithmRecord] = field(factory=list)
    data: list[DataRecord] = field(factory=list)
    versions: dict[str, str] = field(factory=dict)
    machine: dict[str, Any] = field(factory=dict)
    names_withheld: bool = False  # whether pseudonyms stand for the data's files and scenes


@frozen(kw_only=True)
class Difference:
    """How much better ``algorithm`` is than ``other`` at one measurement, paired by scene.

    Attributes:
        gain, low, high, margin: In the metric's unit or, if ``relative``, as logarithms of ratios.
        p: The two-sided p-value, corrected for all questions and looks. A glaring difference in time
            is decided without it. In a gate, the one-sided one of a loss.
        more_scenes: About how many more would settle an inconclusive case.
        detectable: In a gate, the smallest loss that would be caught nine times in ten.
    """

    algorithm: str
    other: str
    study: str
    metric: str
    condition: dict[str, Any] = field(factory=dict)
    gain: float | None
    low: float | None
    high: float | None
    n: int
    margin: float = 0.0
    relative: bool = False
    p: float | None = None
    outcome: Literal["better", "worse", "equivalent", "held", "inconclusive"]
    more_scenes: int | None = None
    detectable: float | None = None
    sentence: str = ""


@frozen(kw_only=True)
class Question:
    """One row of a comparison: a figure, or the mean of one over the levels of a sweep.

    Attributes:
        condition: That of its measurements or, for a sweep, ``{"sweep": name}``.
        figures: Each algorithm's, without their scenes.
        levels, curves: For a sweep, the levels' labels and each algorithm's values at them.
        outcome: One algorithm beats all others; several lead the rest; the curves cross; all are equal
            within the margin or in every scene; one would win if this were the only question; or none of these.
        winners: Those to choose. Where curves cross, the one for the mild levels comes first.
        settled: Whether it is known who is best, or that the best are equal.
        chart: The place among the decision's charts of the one that draws a sweep.
    """

    title: str
    study: str
    metric: str
    condition: dict[str, Any] = field(factory=dict)
    figures: list[Measurement] = field(factory=list)
    levels: list[str] = field(factory=list)
    curves: dict[str, list[float | None]] = field(factory=dict)
    outcome: Literal["winner", "shared", "crossing", "tie", "likely", "unclear"]
    winners: list[str] = field(factory=list)
    answer: str
    settled: bool = False
    chart: int | None = None


@frozen(kw_only=True)
class Choice:
    """An algorithm, and in a few words each, the purposes for which a comparison found it best."""

    algorithm: str
    purposes: list[str]

    @property
    def listed(self) -> str:
        return " and ".join(filter(None, [", ".join(self.purposes[:-1]), *self.purposes[-1:]]))


@frozen(kw_only=True)
class TextTable:
    """Text in rows and columns."""

    title: str = ""
    columns: list[str]
    rows: list[list[str]]


@frozen(kw_only=True)
class Decision:
    """The answer to a comparison, a gate, a search or a list of requirements.

    Attributes:
        passed: False gives the exit status 1.
        details: The same answer as plain data, for programs.
    """

    kind: Literal["comparison", "gate", "tuning", "requirements"]
    title: str
    passed: bool = True
    sentences: list[str] = field(factory=list)
    notes: list[str] = field(factory=list)
    differences: list[Difference] = field(factory=list)
    tables: list[TextTable] = field(factory=list)
    charts: list[Chart] = field(factory=list)
    details: dict[str, Any] = field(factory=dict)
    questions: list[Question] = field(factory=list)
    choices: list[Choice] = field(factory=list)


@frozen(kw_only=True)
class Results:
    """Everything that a run found: the content of ``results.json``.

    Attributes:
        format: The version of the file's format.
        provenance: What was run, on what data, with which settings and versions.
        measurements, verdicts, findings, failures: Lists of :class:`Measurement`, :class:`Verdict`,
            :class:`Finding` and :class:`Failure`.
        skipped: The studies that did not apply, each with its reason.
        sections: Each study's method, sentences and exhibits.
        models: What the studies learnt, for :func:`snellen.predict`.
        decisions: The outcomes of requirements, comparisons, gates and searches.
        references: The reference algorithm's figures.
    """

    format: int = FORMAT
    provenance: Provenance = field(factory=Provenance)
    measurements: list[Measurement] = field(factory=list)
    verdicts: list[Verdict] = field(factory=list)
    findings: list[Finding] = field(factory=list)
    failures: list[Failure] = field(factory=list)
    skipped: list[Skipped] = field(factory=list)
    sections: list[Section] = field(factory=list)
    models: list[LearntModel] = field(factory=list)
    decisions: list[Decision] = field(factory=list)
    references: list[Measurement] = field(factory=list)  # the reference algorithm's figures


# The lists of records that each belong to one algorithm.
RECORDS = ("measurements", "verdicts", "findings", "failures", "skipped", "sections", "models")
