"""How often does a finder find its whole target, how precisely, and how good a calibration follows?

A finder is shown no crop and no lone feature, so ``localisation``, ``detection``, ``honesty`` and ``invariance``
are skipped, and ``repeatability`` leaves out rotation, zoom and tilt. Drawn views pass through a distorting lens
and any ``--camera``, with a blur of at least 0.6 px.
"""

from typing import Any

from snellen import Context, Skip, data, study
from snellen.kinds.detector import stimuli
from snellen.kinds.detector.target import drawn, real


class WholeTarget(study.Procedure):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        if not (name := context.subject.traits.target):
            raise Skip(
                'It was not seen to need a whole target. A finder of boards can say so: target="chessboard 9x6".'
            )
        steps: list[study.Step[Any]] = [*real.steps(context)]
        if data.flat_target(name).picture is not None and not context.settings.real_only:
            steps += drawn.steps(context)
        if not steps:
            raise Skip("It needs photographs of its target, given with --data.")
        return steps

    def source(self, context: Context, condition: study.Condition) -> str:
        return "drawn" if condition["scenes"] == drawn.WHERE["scenes"] else "yours"

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        looked, shown = done.of(real.Look), done.of(drawn.Show)
        if not looked:
            done.require(drawn.Show)
        width, height = drawn.frame(context)
        method = [f"The target is {context.subject.traits.target}."]
        if looked:
            method.append(
                "Your images are shown whole, and a camera with five terms of distortion is fitted to all the "
                "points found, with the board taken as flat and no point left out."
            )
        if shown:
            method.append(
                f"It is drawn at {width}×{height} through distorting lenses, at any turn and a tilt of 10° to 45°, "
                "so near that it almost fills the frame's height. Then distance, tilt, blur and noise vary in turn."
            )
        summary = study.Summary(
            method=" ".join(method), notes=[stimuli.describe_scenes(context)] * bool(shown)
        )
        real.report(summary, context, done)
        drawn.report(summary, context, done, leading=not looked)
        if shown:
            step, posed = shown[0]
            _, image, truth = drawn.picture(context, step.seed, step.lens)
            caption = (
                f"A drawn target, in which it found {len(posed.seen.points)} of the {len(truth)} points."
            )
            summary.pictures.append(data.picture(image, caption, [("truth", "truth", truth)]))
        return summary
