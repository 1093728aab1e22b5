"""The one error that users see."""


class WorkingsError(Exception):
    """Bad usage or input. The message names the cause and the remedy."""
