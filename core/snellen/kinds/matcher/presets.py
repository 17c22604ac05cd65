"""The protocols of published tables, as glue-factory (commit 2d17e3b) evaluates them."""

from attrs import frozen

from snellen import Context
from snellen.contracts.errors import unknown
from snellen.data.imaging.resizing import Sizing

# Its tables' columns for PoseLib, which it leaves at that library's own numbers of samples.
ESTIMATOR = "poselib,min_iterations=1000,max_iterations=100000"
THRESHOLDS = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0)  # px, of which its tables give the best
SPLITS = {"i_": "illumination", "v_": "viewpoint"}  # of HPatches, by how a sequence's name begins


@frozen
class Preset:
    """``pairs`` is how many the published set has, once the sequences ``left_out`` are."""

    title: str
    sized: Sizing
    points: int
    pairs: int
    posed: bool = True
    left_out: tuple[str, ...] = ()

    def notes(self, pairs: int) -> list[str]:
        long, short = self.sized.long, self.sized.short
        size = (
            f"resized to {long or short} px on their {'long' if long else 'short'} side"
            if long or short
            else ""
        )
        notes = [
            f"The preset follows glue-factory's {self.title}: every pair, images {size or 'as they are'}, the "
            f"{self.points:,} strongest points, and mutual nearest neighbours with no ratio test. A matcher that does "
            "not extract Features keeps its own number of points. Errors are in pixels of the images as shown."
        ]
        if pairs != self.pairs:
            notes.append(
                f"{self.title} has {self.pairs:,} pairs, and this run scored {pairs:,}, so its figures cannot be set "
                "beside published ones."
            )
        return notes


_LARGE = "i_contruction i_crownnight i_dc i_pencils i_whitebuilding v_artisans v_astronautis v_talent"
PRESETS = {
    "hpatches": Preset("HPatches", Sizing(short=480), 1024, 540, False, tuple(_LARGE.split())),
    "megadepth-1500": Preset("MegaDepth-1500", Sizing(long=1600), 2048, 1500),
    "scannet-1500": Preset("ScanNet-1500", Sizing(), 2048, 1500),
}


def chosen(context: Context, *, posed: bool) -> Preset | None:
    """That which ``--set preset=`` names, if it is for posed pairs, or for the others, as asked."""
    if not (name := context.settings.options.get("preset")):
        return None
    if (preset := PRESETS.get(str(name).lower())) is None:
        raise unknown("preset", str(name), PRESETS)
    return preset if preset.posed == posed else None


def match_ratio(context: Context) -> float:
    """For a detector's descriptors: the user's ratio or, in a preset, none."""
    given = context.settings.options
    return (
        1.0 if given.get("preset") and "match_ratio" not in given else context.number("match_ratio", 0.1, 1)
    )
