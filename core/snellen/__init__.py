"""Snellen: an eye test for vision algorithms.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so that a plugin's
registration module and ``snellen list`` start without numpy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
