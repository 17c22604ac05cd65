"""What a detector declares about itself."""

from typing import Literal

from attrs import field, frozen, validators

from snellen.contracts.traits import POSITIVE, Traits


@frozen(kw_only=True, slots=False)
class DetectorTraits(Traits):
    """A detector's own traits.

    Attributes:
        finds: The features that a detector looks for, which decides the synthetic scenes it is shown.
        window: The side, in pixels, of the square that decides a point's position. The Cramér–Rao
            bound is computed for it; without it, for the whole feature.
        target: The whole target that it finds, if it needs one, such as ``"chessboard 9x6"``; see
            :func:`snellen.data.flat_target`. It is then shown neither lone features nor crops.
        error_between: What its covariances describe. With ``"frames"`` it is a point's error in one exposure of a
            still scene, and with ``"views"`` its share of the error between different views.
    """

    finds: Literal["corners", "blobs", "edges"] = field(
        default="corners", validator=validators.in_(("corners", "blobs", "edges"))
    )
    window: int | None = field(default=None, validator=POSITIVE)
    target: str = field(default="", validator=validators.instance_of(str))
    error_between: Literal["frames", "views"] = field(
        default="frames", validator=validators.in_(("frames", "views"))
    )
