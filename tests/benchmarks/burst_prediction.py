"""Whether bursts predict corner-fit's precision to within 25%, on frames from a simulator that is not ours.

An argument gives the effort. A quick run draws 8 scenes, in which one stray point can decide the RMS.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import cv2
from burst_precision import true_and_predicted
from other_camera import compressed, demosaiced, sharpened, smoothed

DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
CAMERAS = {
    "shot noise alone": {"gain": 0.2, "read": 1},
    "smoothing, 0.8 px": {"process": smoothed},
    "a 5×5 box filter": {"process": lambda frame: cv2.blur(frame, (5, 5)), "read": 6},
    "an unsharp mask, 2 px": {"process": partial(sharpened, amount=0.8, radius=2)},
    "Bayer, bilinear": {"process": demosaiced},
    "Bayer, VNG": {"process": partial(demosaiced, method=cv2.COLOR_BayerRG2RGB_VNG)},
    "JPEG at 80": {"process": partial(compressed, quality=80), "read": 2},
    "JPEG at 40": {"process": partial(compressed, quality=40), "read": 4},
    "Bayer, sharpening and JPEG": {
        "process": lambda f: compressed(sharpened(demosaiced(f)), 90),
        "gain": 0.1,
    },
    "a 5×5 box filter and JPEG": {"process": lambda f: compressed(cv2.blur(f, (5, 5)), 90), "read": 8},
    # The estimates were not developed on these.
    "a 3×3 box filter and JPEG": {"process": lambda f: compressed(cv2.blur(f, (3, 3)), 85), "read": 6},
    "smoothing and JPEG": {"process": lambda f: compressed(smoothed(f, 1.1), 75), "read": 8},
    "a 3×3 box filter": {"process": lambda frame: cv2.blur(frame, (3, 3)), "read": 5},
    "a disc filter, 5 px": {"process": lambda frame: cv2.filter2D(frame, -1, DISC / DISC.sum()), "read": 5},
    "smoothing, 1.3 px": {"process": partial(smoothed, sigma=1.3), "read": 5},
    "Bayer, edge-aware": {"process": partial(demosaiced, method=cv2.COLOR_BayerRG2RGB_EA)},
    "smoothing, then sharpening": {"process": lambda f: sharpened(smoothed(f, 1.0), 1.5, 1.2), "read": 5},
}
# Shown, but not judged: a profile has no filter that adapts to the scene.
UNMODELLED = {"a 3×3 median (not modelled)": {"process": lambda frame: cv2.medianBlur(frame, 3), "read": 4}}

if __name__ == "__main__":
    effort, ratios = (sys.argv[1:] or ["quick"])[0], []
    for name, camera in (CAMERAS | UNMODELLED).items():
        with tempfile.TemporaryDirectory() as folder:
            true, predicted = true_and_predicted(Path(folder), effort=effort, **camera)
        ratios.append(predicted / true)
        print(
            f"{name:28} true {true:.4f} px, predicted {predicted:.4f} px: {ratios[-1]:.2f} times", flush=True
        )
    sys.exit(not all(0.75 <= ratio <= 1.25 for ratio in ratios[: len(CAMERAS)]))
