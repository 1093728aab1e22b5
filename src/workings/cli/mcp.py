"""`workings mcp`."""

from importlib.util import find_spec

from workings.cli.search import Block, Offline, Papers, open_library
from workings.core.errors import WorkingsError, how_to_install


def mcp(papers: Papers = None, block: Block = None, offline: Offline = False) -> None:
    """Serve search, profile and audit to an MCP client, over stdin and stdout."""
    if find_spec("mcp") is None:
        raise WorkingsError(f"The MCP server is an extra. {how_to_install('mcp')}")
    from workings.api.mcp import server

    server(open_library(papers, block, offline)).run("stdio")
