"""A host's own layout, copied into ours."""

import random
import shutil

import pytest

from workings.core.report import sign
from workings.hosts.artifacts import Artifacts
from workings.sandbox import Sandbox
from workings.store import place

RULES = {
    "final.md": "report/report.md",
    "paper/main.tex": "report/report.md",
    "paper/figures/**/*.png": "report/images/",
    "results/**/*.png": "report/images/",
    "results/**/*": "outputs/",
}


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "workspace").mkdir()
    return tmp_path / "workspace"


@pytest.fixture
def step(workspace, tmp_path, has_sandbox):
    """Writes files as one call of a host would, and returns the report."""
    env = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin:/usr/local/bin", "LANG": "C.UTF-8"}
    sandbox = Sandbox(workspace, env, confined=has_sandbox, writable=(tmp_path,))

    def write(files, links=()):
        artifacts = Artifacts(sandbox, RULES)
        for name, text in files.items():
            place(workspace, name, text)
        for name, target in links:
            (workspace / name).symlink_to(target)
        artifacts.collect()
        report = workspace / "report/report.md"
        return report.read_text(errors="replace") if report.exists() else None

    return write


@pytest.fixture
def pandoc():
    if not shutil.which("pandoc"):
        pytest.skip("needs pandoc")


def test_files_are_copied_and_the_reports_links_follow_them(step, workspace):
    report = step(
        {
            "results/a/b c.json": "{}",
            "results/plot.png": "png",
            "log.txt": "",
            "final.md": "[1](results/a/b%20c.json#/x) ![](/results/plot.png) [2](log.txt) "
            f"[3]({workspace}/log.txt) [4](../outputs/m.json#/x) [5](https://a.invalid/log.txt) [6](#top)",
        }
    )
    assert report == (
        "[1](../outputs/a/b%20c.json#/x) ![](images/plot.png) [2](../log.txt) "
        "[3](../log.txt) [4](../outputs/m.json#/x) [5](https://a.invalid/log.txt) [6](#top)"
    )
    assert (workspace / "outputs/a/b c.json").read_text() == "{}"
    assert (workspace / "report/images/plot.png").read_text() == "png"
    assert not (workspace / "outputs/plot.png").exists()


def test_the_latest_work_is_never_overwritten(step, workspace):
    assert step({"final.md": "first", "results/m.json": "1"}) == "first"
    assert step({"report/report.md": "mended", "outputs/m.json": "2"}) == "mended"
    assert step({"final.md": "old", "report/report.md": "direct"}) == "direct"
    assert step({"final.md": "second"}) == "second"
    assert (workspace / "outputs/m.json").read_text() == "2"


def test_a_paper_from_a_step_that_was_killed_replaces_the_generated_page(step, workspace):
    place(workspace, "final.md", "written")
    place(workspace, "report/report.md", sign("Nothing yet."))
    assert step({}) == "written"


def test_no_link_is_followed_out_of_the_workspace(step, workspace, tmp_path):
    place(tmp_path, "private/secret.txt", "secret")
    place(workspace, "results/m.json", "1")
    links = [
        ("final.md", tmp_path / "private/secret.txt"),
        ("results/linked", tmp_path / "private"),
        ("results/secret.txt", tmp_path / "private/secret.txt"),
        ("outputs", tmp_path / "private"),
    ]
    assert step({"results/m.json": "2"}, links) is None
    assert [path.name for path in (workspace / "outputs").iterdir()] == ["m.json"]
    assert [path.name for path in (tmp_path / "private").iterdir()] == ["secret.txt"]


def test_a_latex_paper_becomes_markdown(step, pandoc):
    report = step(
        {
            "paper/main.tex": r"""\documentclass{article}\title{Birds}\begin{document}
\begin{abstract}They are heavy.\end{abstract}
\section{Results}\input{results}
\begin{figure}\includegraphics[width=\linewidth]{figures/mass.pdf}\caption{Mass}\label{m}\end{figure}
\begin{tabular}{lr} bird & kg \\ \hline a & 3.0 \end{tabular}

\begin{tabular}{lrr} & \multicolumn{2}{c}{mass} \\ b & 4.5 & \begin{itemize}\item 5.25\end{itemize} \end{tabular}
\bibliography{references}\end{document}""",
            "paper/results.tex": r"It is \href{../results/m.json\#/mean_mass}{4.25} kg, $p < 0.05$ \cite{f}.",
            "paper/references.bib": "@article{f, author={Finch, Ada}, title={Weighing}, year=2020}",
            "paper/figures/mass.png": "png",
            "results/m.json": "{}",
        }
    )
    assert report.startswith("# Birds\n\n## Abstract\n\nThey are heavy.\n\n## Results\n")
    for part in (
        "[4.25](../outputs/m.json#/mean_mass)",
        "$p < 0.05$",
        "(Finch 2020)",
        "](images/mass.png)",
        "| 3.0 |",
        "5.25",
        "\n## References\n\nFinch, Ada. 2020.",
    ):
        assert part in report


def test_latex_that_cannot_be_read_is_delivered_as_it_is(step, pandoc):
    broken = r"\begin{document} The mean is 4.25 \begin{itemize} {"
    assert step({"paper/main.tex": broken}) == broken


def test_any_link_is_survived_and_the_prose_kept(step):
    rng = random.Random(8)
    pieces = [
        "..",
        "/",
        ".",
        "%00",
        "%ff",
        "é",
        "\udcff",
        "a" * 300,
        "#",
        ".pdf",
        "results",
        "~",
        "\\",
    ]
    targets = ["".join(rng.choices(pieces, k=rng.randint(0, 6))) for _ in range(500)]
    report = step({"final.md": "\n".join(f"[{n}]({to}) kg" for n, to in enumerate(targets))})
    assert [line.partition("(")[0] for line in report.split("\n")] == [f"[{n}]" for n in range(500)]
