"""A lock on a folder, which leaves nothing in it, and which the system lifts if this process dies."""

import hashlib
import os
import sys
import tempfile
from pathlib import Path


def lock(folder: Path) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if another does."""
    if sys.platform == "win32":  # which cannot lock a folder, but can delete a file as it is closed
        name = hashlib.sha256(os.fsencode(os.path.normcase(folder.resolve()))).hexdigest()
        try:
            return os.open(
                Path(tempfile.gettempdir(), f"snellen-{name}.lock"), os.O_CREAT | os.O_EXCL | os.O_TEMPORARY
            )
        except (FileExistsError, PermissionError):
            return None
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return None
        except OSError:  # some clusters' file systems have no locks
            pass
        return descriptor
