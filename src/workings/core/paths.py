"""Paths as people type them."""

import os
from pathlib import Path


def typed_path(given: str | Path) -> Path:
    """`~` is the home folder, and a name such as `~draft.csv` is left as it is.

    `Path.expanduser` takes that name for a user's, and raises.
    """
    return Path(os.path.expanduser(given))  # noqa: PTH111
