"""Command lines as this system's shell reads them. Under POSIX rules a Windows path would lose its backslashes."""

import sys

if sys.platform == "win32":
    from mslex import join, quote, split
else:
    from shlex import join, quote, split

__all__ = ["join", "quote", "split"]
