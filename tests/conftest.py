from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("the outside data in ../shared is absent")
    return SHARED
