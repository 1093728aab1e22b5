"""`workings studio`."""

from collections.abc import Callable

from workings.cli.export import export

COMMANDS: tuple[Callable[..., None], ...] = (export,)
