"""The `workings` command."""

import sys

from workings.core.errors import WorkingsError


def main() -> None:
    from workings.cli.app import app

    try:
        app(prog_name="workings")
    except (WorkingsError, OSError) as error:
        from workings.core.text import printable

        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
