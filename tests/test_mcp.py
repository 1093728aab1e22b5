"""`workings mcp` as a real process, driven by the official SDK's client."""

import asyncio
import subprocess
import sys

import pytest
from literature_server import LiteratureServer, Work, make_pdf

mcp = pytest.importorskip("mcp", reason="needs the mcp extra")


def test_a_client_searches_profiles_and_audits(tmp_path):
    files = {
        "data/a.csv": "mass\n1\n3\n",
        "outputs/m.json": '{"precision": 0.861}',
        "report/report.md": "# Study\n\nPrecision was [0.884](../outputs/m.json#/precision).\n",
        "code/run.sh": f"touch {tmp_path}/ran\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)

    async def session(services):
        command = mcp.StdioServerParameters(
            command=sys.executable,
            args=["-m", "workings", "mcp", "--block", "Waves that are the target"],
            env={**services.environment, "XDG_CACHE_HOME": str(tmp_path / ".cache")},
            cwd=tmp_path,
        )
        async with mcp.Client(command, read_timeout_seconds=60) as client:
            calls = [
                ("profile", {"path": "nowhere"}),
                ("search", {"query": "waves"}),
                ("search", {"query": "quill2021waves", "full_text": True}),
                ("profile", {"path": "data"}),
                ("audit", {"path": ".", "replay": True}),
            ]
            listed = await client.list_tools()
            return listed.tools, *[await client.call_tool(*call) for call in calls]

    with LiteratureServer() as services:
        url = services.serve("waves.pdf", make_pdf(["The waves break on the shore."]))
        services.works = [Work("Waves on a shore", pdf=url), Work("Waves that are the target")]
        tools, failed, found, read, profiled, audited = asyncio.run(session(services))

    assert [tool.name for tool in tools] == ["search", "profile", "audit"]
    assert failed.is_error
    assert "Cannot profile nowhere" in failed.content[0].text
    assert [paper["title"] for paper in found.structured_content["papers"]] == ["Waves on a shore"]
    assert "The waves break" in read.content[0].text
    assert profiled.structured_content["files"][0]["tables"][0]["columns"][0]["mean"] == 2
    assert audited.structured_content["numbers"][0]["status"] == "contradicted"
    assert "0.861" in audited.content[0].text
    assert not (tmp_path / "ran").exists()


def test_without_the_extra_the_error_names_it():
    code = "import sys; sys.modules['mcp'] = None; from workings.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "mcp"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert ".[mcp]" in done.stderr
