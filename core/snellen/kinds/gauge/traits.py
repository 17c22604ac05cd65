"""What a gauge declares about itself."""

from attrs import field, frozen, validators

from snellen.contracts.traits import Traits

# Each is a drawn part and one of its quantities.
MEASURES = (
    "disc-diameter",
    "disc-radius",
    "disc-circumference",
    "bar-width",
    "wedge-angle",
    "edge-direction",
    "rod-direction",
    "bar-direction",
)
OTHER = "other"


@frozen(kw_only=True, slots=False)
class GaugeTraits(Traits):
    """A gauge's own traits. Whatever it leaves unsaid is found by trying it on drawn parts.

    Attributes:
        measures: A drawn part and its quantity, such as ``"disc-diameter"`` or ``"bar-width"``; or ``"other"``
            for a gauge that only your own parts can test.
        returns: The unit of its readings: ``"px"``, ``"degrees"``, ``"radians"``, or your own, such as ``"mm"``.
        recorded: Whether it stands for the values in the table of parts, and measures no image.
    """

    measures: str = field(default="", validator=validators.in_(("", *MEASURES, OTHER)))
    returns: str = field(default="", validator=validators.instance_of(str))
    recorded: bool = False
