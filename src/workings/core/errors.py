"""The one error that users see."""


class WorkingsError(Exception):
    """Bad usage or input. The message names the cause and the remedy."""


def how_to_install(extra: str) -> str:
    return f'In the Workings folder: pip install ".[{extra}]"'
