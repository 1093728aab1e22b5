"""`workings audit --citations`, against loopback services."""

import json

import pytest
from literature_server import LiteratureServer, Reply, Work
from scripted import cli

import workings
from workings.core.errors import WorkingsError
from workings.exec_client import INSIDE_VARIABLE

TIDES = Work("Tidal mixing in shallow estuaries", doi="10.1000/tide")
REAL = "Quill, A., & Marsh, B. (2021). Tidal mixing in shallow estuaries. doi:10.1000/tide"
INVENTED = "Reed, C. (2020). Salt wedges of the far north. doi:10.1000/none"
OWN = "Fern, D. (2019). Seedling growth in three clay soils. Journal of Examples, 3, 1-9."
OWN_TEXT = "# Seedling growth in three clay soils\n\nDora Fern\n\nSeedlings grow in clay.\n"


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with LiteratureServer(TIDES) as running:
        running.use(monkeypatch)
        yield running


def listing(*entries):
    return "\n## References\n\n" + "".join(f"- {entry}\n" for entry in entries)


def statuses(audit):
    return [reference.status for reference in audit.citations]


def test_services_are_asked_only_with_the_flag(seedlings, server):
    seedlings.say(listing(REAL, INVENTED))
    assert (seedlings.audit().citations, server.requests) == (None, [])
    done = cli("audit", seedlings.root, "--citations", "--json")
    found = json.loads(done.stdout)
    assert done.returncode == 1
    assert [(r["line"], r["status"]) for r in found["citations"]] == [(8, "found"), (9, "absent")]
    errors = [(f["kind"], f["line"]) for f in found["findings"] if f["severity"] == "error"]
    assert errors == [("citation_absent", 9)]
    assert "Cited:   1 found, 1 absent" in done.stderr


@pytest.mark.parametrize("folder", ["related_work", "papers"])
def test_a_supplied_paper_needs_no_service(seedlings, server, folder):
    seedlings.say(listing(OWN)).write(f"{folder}/fern.md", OWN_TEXT)
    assert (statuses(seedlings.audit(citations=True)), server.requests) == (["found"], [])


def test_an_outage_is_no_error(seedlings, server):
    server.script = dict.fromkeys(("crossref", "openalex", "arxiv", "s2"), Reply(403))
    seedlings.say(listing(INVENTED))
    (seedlings.root / "report/report.md").replace(seedlings.root / "paper.md")
    audit = workings.audit(seedlings.root / "paper.md", citations=True)
    found = [(f.severity, f.file) for f in audit.findings if f.kind == "citation_unchecked"]
    assert (statuses(audit), found) == (["unchecked"], [("warning", "paper.md")])


def test_a_run_keeps_its_blocklist_and_its_files(bench, server):
    (bench.task / "papers").mkdir()
    (bench.task / "papers/fern.md").write_text(OWN_TEXT)
    bench.agent(direct="good_work; good_report")
    bench.run(recipe="direct", agent="command", block=(TIDES.title,))
    workspace = bench.out / "workspace"
    with (workspace / "report/report.md").open("a") as report:
        report.write(listing(OWN, "Reed, C. (2020). Salt wedges. doi:10.1000/tide"))
    before = set(bench.out.rglob("*"))
    audit = workings.audit(bench.out, citations=True)
    assert statuses(audit)[0] == "found"
    assert TIDES.title not in audit.model_dump_json()
    assert set(bench.out.rglob("*")) == before
    outside = workspace.rename(bench.out.with_name("outside"))
    assert TIDES.title in workings.audit(outside, citations=True).model_dump_json()


def test_an_agent_cannot_go_round_the_blocklist(seedlings, server, monkeypatch):
    monkeypatch.setenv(INSIDE_VARIABLE, "1")
    with pytest.raises(WorkingsError, match="workings search"):
        seedlings.say(listing(REAL)).audit(citations=True)
    assert server.requests == []
