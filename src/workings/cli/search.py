"""`workings search`."""

from pathlib import Path
from typing import Annotated

import typer

from workings.core.errors import WorkingsError
from workings.core.text import decode


def search(
    query: Annotated[str, typer.Argument(help="A few words, a DOI or an arXiv id.")],
    limit: Annotated[int, typer.Option(help="The most papers to list, up to 50.")] = 10,
    full_text: Annotated[
        bool, typer.Option("--full-text", help="Print the text of the paper that QUERY names.")
    ] = False,
    papers: Annotated[
        Path | None, typer.Option(help="Your own papers: a file or a folder.", readable=False)
    ] = None,
    block: Annotated[
        list[str] | None,
        typer.Option(metavar="TITLE", help="Hide a paper. @FILE reads one title a line."),
    ] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Ask no service.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Find papers in your own files, arXiv, OpenAlex and any other service you have set up."""
    from workings import literature

    library = literature.Library(
        literature.read_papers(papers) if papers else None,
        blocked=blocked_titles(block or []),
        offline=offline,
        cache=literature.default_cache(),
    )
    results = literature.search(library, query, limit=limit, full_text=full_text)
    text = results.model_dump_json() if json else literature.describe(results)
    # As bytes, so that an ASCII locale cannot fail on an author's name.
    typer.echo(text.encode())


def blocked_titles(options: list[str]) -> list[str]:
    titles = [option for option in options if not option.startswith("@")]
    for file in (Path(option[1:]) for option in options if option.startswith("@")):
        text = decode(file.read_bytes())
        if text is None:
            raise WorkingsError(f"{file} is not text. Save it as UTF-8, with one title a line.")
        titles += text.splitlines()
    return titles
