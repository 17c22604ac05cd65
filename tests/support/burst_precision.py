"""The precision that bursts of the other simulator's frames predict, beside the true one."""

import numpy as np
import other_camera
import PIL.Image
from harness import one, run_study

import snellen
from snellen.data.layouts.folder import Folder


def true_and_predicted(folder, scenes=2, effort="quick", **camera):
    """The RMS error of corner-fit's junctions in the frames, and in the scenes that are simulated like them."""
    rng, detector, squares = np.random.default_rng(0), snellen.load("corner-fit"), []
    for scene in range(scenes):
        (folder / str(scene)).mkdir()
        board, xy = other_camera.chessboard(rng)
        for number, frame in enumerate(other_camera.frames(board, rng, **camera)):
            PIL.Image.fromarray(frame).save(folder / str(scene) / f"{number}.png")
            found = detector.refine(snellen.Image(frame).grey().pixels, xy)
            squares += list(((found.xy[:, None] - xy) ** 2).sum(axis=2).min(axis=1))
    images = Folder().open(snellen.DataRequest(folder, snellen.Settings(group_by="folder")))
    results = run_study("corner-fit", "localisation", data=images, noise=[2], effort=effort)
    return np.sqrt(np.mean(squares)), one(
        results.select("rms_error", feature="junction", scenes="matched")
    ).value
