"""The exit statuses, which scripts rely on."""

OK = 0
PROBLEMS = 1
REFUSED = 2
WAITING = 3
UNAVAILABLE = 4
INTERRUPTED = 130

_BY_STATE = {"complete": OK, "incomplete": PROBLEMS, "waiting": WAITING, "unavailable": UNAVAILABLE}


def of_run(state: str) -> int:
    return _BY_STATE.get(state, INTERRUPTED)
