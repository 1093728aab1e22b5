"""How long a server asks to be left alone."""

import math
from contextlib import suppress


def seconds_asked(retry_after: str, now: float) -> float | None:
    """The wait in a Retry-After header, which is a number or a date."""
    from email.utils import parsedate_to_datetime

    with suppress(ValueError):
        return max(float(retry_after), 0.0) if math.isfinite(float(retry_after)) else None
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(retry_after).timestamp() - now, 0.0)
    return None
