"""Numbers of things, as sentences give them."""


def counted(count: float, noun: str, plural: str = "") -> str:
    """A count with its ``noun``. Give a ``plural`` that is not made by adding s.

    >>> counted(1, "point"), counted(1200, "more scene"), counted(0, "box", "boxes")
    ('1 point', '1,200 more scenes', '0 boxes')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def forecast(count: int, noun: str) -> str:
    """How many would be needed, to two digits. It is rounded up, so that it is still enough.

    >>> forecast(88_062, "sample"), forecast(67, "scene"), forecast(400, "scene")
    ('89,000 samples', '67 scenes', '400 scenes')
    """
    return counted(count + -count % 10 ** max(0, len(str(count)) - 2), noun)
