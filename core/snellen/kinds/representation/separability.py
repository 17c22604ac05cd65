"""With the code's own noise as the kernel, which classes can be told apart?

The kernel is at least 1% of each component's spread. Where the representation has its own distance, the kernel is
round in that. Leave-one-out drops an image's whole scene. It is never averaged with leave-all-in, as is often
advised: two identical classes would then score 75%.
"""

from typing import NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, Chart, Context, Grid, Series, Skip, Trial, data, study
from snellen.kinds.representation import codes, exhibits, gallery, stimuli
from snellen.stats.parzen import parzen, parzen_from_distances

_MEANING = "The mean probability that a Parzen classifier gives to an image's class."
SEPARABILITY = study.Metric(
    "separability", _MEANING, "fraction", "higher", 0.01, pool=study.Rate(), technical=True
).known_as("Classes told apart", "under noise σ=$noise")
CONFUSION = study.Metric(
    "confusion",
    "Share of one class's images that are taken for a certain other class.",
    "fraction",
    pool=study.Rate(),
)
PROTOCOLS = ("leave-one-out", "leave-all-in")

_EXPOSED = (18, 24, 24)  # images on which the noise is measured, by effort
_NARROWEST = 0.01  # of the spread between images, for a component that the noise does not move
_MOST_COMPARED, _FEWEST_A_CLASS = 3000, 6  # codes that are no vectors, whose distances are all held at once
_CLASSES_SHOWN, _CLASSES_PLOTTED, _POINTS_PLOTTED = 20, 8, 30
_CONFUSED = 0.1
_BELIEF = (
    "At noise {noise:g}, the images with nearby codes give {belief:.1%} of their vote to the right class, where "
    "chance is {belief.chance:.1%}."
)
_MISTAKE = "It takes {share:.0%} of the images of {truth} for {taken}."


class Beliefs(NamedTuple):
    compared: int  # images
    rows: Array  # of the queries
    right: Array  # (noise levels, protocols, queries) the belief in the true class
    confusions: Array  # (protocols, true classes, classes) summed beliefs, at the middle level of noise
    rivals: Array  # (queries,) at that level, the wrong class that each is taken for, or -1
    view: Array  # (points, 2) some images of the hardest classes, at that level
    view_labels: Array


@frozen
class Parzen(study.Step[Beliefs | None]):
    """Classifies a fold's queries at each level of noise. It gives None if the codes cannot be compared."""

    needs: tuple[str, ...]
    fold: str

    def run(self, trial: Trial) -> Beliefs | None:
        context, seed = trial.context, trial.context.seed("parzen")
        images, levels = stimuli.labelled(context), stimuli.noise_levels(context)
        fold, found = gallery.encoded(trial, self.fold)
        queries, pool = fold.queries, fold.queries if images.test is not None else fold.gallery
        rows = np.array([row for row in pool.tolist() if found[row] is not None], int)
        matrix = None if "distances" in context.subject.methods else codes.vectors([found[r] for r in rows])
        if matrix is None:
            most = max(_MOST_COMPARED, _FEWEST_A_CLASS * len(images.classes))
            pool = images.sample(most, context.seed("compared"), pool)
            rows, queries = np.intersect1d(rows, pool), np.intersect1d(queries, pool)
            apart = codes.distances(trial, *[[found[row] for row in rows]] * 2)
        if len(rows) < 2 or (matrix is None and np.isnan(apart).any()):
            return None
        exposed = images.sample(context.by_effort(*_EXPOSED), seed, np.intersect1d(queries, rows)).tolist()
        rng, noisy = np.random.default_rng(seed), []
        for batch in images.batches(exposed, colour=True):
            noisy += codes.encode_groups(
                trial, [[data.add_noise(own, n, rng) for n in levels] for own in batch]
            )

        labels, classes = images.labels[rows], len(images.classes)
        asked, answered = np.isin(rows, queries), np.isin(queries, rows)
        right, confusions = np.zeros((len(levels), 2, len(queries))), np.zeros((2, classes, classes))
        rivals = np.full(len(queries), -1)
        for level in range(len(levels)):
            if not (kept := codes.present([own[level] for own in noisy])):
                return None
            before, after = [found[exposed[i]] for i in kept], [noisy[i][level] for i in kept]
            if matrix is None:
                moved = np.nan_to_num(np.diag(codes.distances(trial, after, before)), nan=apart.mean())
                scaled = apart / max(np.sqrt(np.square(moved).mean()), _NARROWEST * apart.mean(), 1e-100)
                posteriors = parzen_from_distances(scaled, labels, images.groups[rows])
            else:
                scaled = _whitened(matrix, before, after)
                posteriors = parzen(scaled, labels, images.groups[rows])
            right[level][:, answered] = [table[asked, labels[asked]] for table in posteriors]
            if level == len(levels) // 2:
                for summed, table in zip(confusions, posteriors, strict=True):
                    np.add.at(summed[:, : table.shape[1]], labels[asked], table[asked])
                wrong = posteriors.left_out[asked]
                wrong[np.arange(len(wrong)), labels[asked]] = -1
                rivals[answered] = np.where(
                    wrong.max(axis=1) > right[level, 0, answered], wrong.argmax(axis=1), -1
                )
                plotted = _plotted(labels, posteriors.left_out[np.arange(len(rows)), labels])
                view = _flattened(
                    scaled[plotted][:, plotted if matrix is None else slice(None)], matrix is None
                )
        return Beliefs(len(rows), queries, right, confusions, rivals, view, labels[plotted])


class Separability(stimuli.OnStimuli):
    def steps(self, context: Context, done: study.Done) -> codes.Steps:
        return gallery.preparing(context, done) or [
            Parzen("", codes.seed(context), gallery.needs(context, fold), fold.name)
            for fold in gallery.folds(context)
        ]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        images, levels = stimuli.labelled(context), stimuli.noise_levels(context)
        if done.failed(Parzen) or not all(done.require(Parzen)):
            raise Skip("Its codes could not be compared, with and without noise: see the failures.")
        found = [seen for seen in done.seen(Parzen) if seen]
        summary = gallery.summary(
            context,
            done,
            "The kernel is a Gaussian as wide as added noise moves each component of the code, or the whole code "
            "where the representation has its own distance. Leave-one-out drops an image and its copies from "
            "its own vote; leave-all-in keeps them, and so is an optimistic bound.",
        )
        summary.notes.append(
            f"{found[0].compared:,} {'test ' if images.test is not None else ''}images were compared, and the "
            f"noise was measured on up to {context.by_effort(*_EXPOSED)}. "
            f"The kernel is at least {_NARROWEST:.0%} of their spread."
        )
        rows, right = np.hstack([seen.rows for seen in found]), np.dstack([seen.right for seen in found])
        counts, middle = np.bincount(images.labels[rows], minlength=len(images.classes)), len(levels) // 2
        scenes, chance = stimuli.scenes_of(context, images, rows), np.square(counts / len(rows)).sum()
        for protocol, level in np.ndindex(len(PROTOCOLS), len(levels)):
            figure = SEPARABILITY.over(
                scenes,
                right[level, protocol],
                condition={"noise": levels[level], "protocol": PROTOCOLS[protocol]},
                interval=gallery.mean_score(right[level, protocol], scenes, mutual=True),
                chance=chance,
                limit=None if protocol else right[level, 1].mean(),
            )
            if (level, protocol) == (middle, 0):
                figure = figure.headlined(f"Separability, noise {levels[level]:g}")
                summary.say(gallery.tone(figure), _BELIEF, noise=levels[level], belief=figure)
            summary.add(figure)

        confusions = np.sum([seen.confusions for seen in found], axis=0) / np.maximum(counts, 1)[:, None]
        _commonest(summary, context, rows, np.hstack([seen.rivals for seen in found]))
        summary.charts.append(_view(found[0], images.classes))
        summary.curve(
            SEPARABILITY,
            "noise",
            "protocol",
            x_title="noise (grey levels)",
            y_title="probability of the right class",
        )
        hardest = [int(c) for c in np.argsort(np.diag(confusions[0]), kind="stable") if counts[c]]
        for name, table in zip(PROTOCOLS, confusions, strict=True):
            title = f"Confusion at noise {levels[middle]:g}, {name}"
            summary.grids.append(_grid(title, table, images.classes, hardest))
        return summary


def _commonest(summary: study.Summary, context: Context, rows: Array, rivals: Array) -> None:
    """The commonest confusion, if it is common, with a picture of the two classes."""
    images = stimuli.labelled(context)
    labels = images.labels[rows]
    pairs, counts = np.unique(np.c_[labels, rivals][rivals >= 0], axis=0, return_counts=True)
    if not len(pairs):
        return
    truth, taken = pairs[counts.argmax()]
    own, names = labels == truth, {"truth": images.classes[truth], "taken": images.classes[taken]}
    condition = {"class": names["truth"], "taken_for": names["taken"]}
    share = CONFUSION.over(stimuli.scenes_of(context, images, rows[own]), rivals[own] == taken, 1, condition)
    if share.value >= _CONFUSED and counts.max() > 1:
        tie = " Another confusion is as common." if np.sum(counts == counts.max()) > 1 else ""
        summary.add(share)
        summary.say("weakness", _MISTAKE + tie, share=share, **names)
        shown = rows[own & (rivals == taken)][0], np.flatnonzero(images.labels == taken)[0]
        caption = "{truth} (left) is taken for {taken} (right)".format(**names)
        summary.pictures.append(exhibits.pair(images, *shown, caption))


def _whitened(matrix: Array, before: codes.Codes, after: codes.Codes) -> Array:
    """Each component in units of the RMS change that noise makes in it."""
    changes = np.reshape(np.array(after, float) - np.array(before, float), (len(after), -1))
    widths = np.maximum(np.sqrt(np.square(changes).mean(axis=0)), _NARROWEST * matrix.std(axis=0))
    return np.asarray(matrix / np.where(widths > 0, widths, 1).astype(np.result_type(matrix, np.float32)))


def _plotted(labels: Array, right: Array) -> Array:
    """Some points of each of the hardest classes."""
    classes = sorted(np.unique(labels), key=lambda label: right[labels == label].mean())[:_CLASSES_PLOTTED]
    return np.concatenate([np.flatnonzero(labels == label)[:_POINTS_PLOTTED] for label in classes])


def _flattened(table: Array, distances: bool) -> Array:
    """Two dimensions by classical scaling, from distances or from points."""
    products = (
        -0.25 * (table**2 + table.T**2) if distances else (centred := table - table.mean(axis=0)) @ centred.T
    )
    products = products - products.mean(axis=0) - products.mean(axis=1)[:, None] + products.mean()
    values, vectors = np.linalg.eigh(products.astype(float))
    return np.asarray(vectors[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0)))


def _view(seen: Beliefs, classes: list[str]) -> Chart:
    labels, (x, y) = seen.view_labels, seen.view.T
    series = [
        Series(classes[label], x[labels == label].tolist(), y[labels == label].tolist(), role="points")
        for label in np.unique(labels)
    ]
    caption = (
        f"{len(series)} classes, none easier than those left out. " if len(series) < len(classes) else ""
    )
    caption += "Noise moves a code by about one unit."
    return Chart(
        "The classes in two dimensions",
        "direction of most spread",
        "direction of next most spread",
        series,
        caption,
    )


def _grid(title: str, table: Array, classes: list[str], hardest: list[int]) -> Grid:
    shown = sorted(hardest[:_CLASSES_SHOWN])
    names, values = [classes[label] for label in shown], table[np.ix_(shown, shown)].round(6)
    caption = "Each row is a true class, and shows where its belief goes."
    if others := ["others"] if len(shown) < len(hardest) else []:
        values = np.column_stack([values, np.maximum(table[shown].sum(axis=1) - values.sum(axis=1), 0)])
        caption = f"{len(shown)} classes, none easier than those left out. {caption}"
    return Grid(title, names, names + others, values.tolist(), "fraction", caption)
