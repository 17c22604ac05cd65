"""``snellen.Traits``: the traits of all the built-in kinds in one record."""

from attrs import frozen

from snellen.kinds.classifier.traits import ClassifierTraits
from snellen.kinds.detector.traits import DetectorTraits
from snellen.kinds.gauge.traits import GaugeTraits
from snellen.kinds.matcher.traits import MatcherTraits
from snellen.kinds.representation.traits import RepresentationTraits


@frozen(kw_only=True, slots=False)
class Traits(GaugeTraits, RepresentationTraits, ClassifierTraits, MatcherTraits, DetectorTraits):
    """An algorithm's needs and claims, given as its ``traits`` attribute. Every field is optional.

    Any kind has ``pixels``, ``colour``, ``invariant_to``, ``smallest_image``, ``size_multiple`` and
    ``most_workers``. The base classes describe the rest, and a plugin's kind adds its own in a subclass.

    >>> Traits(finds="blobs", pixels="uint8").colour
    False
    """
