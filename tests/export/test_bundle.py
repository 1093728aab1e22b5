import hashlib
import json
import shutil
import zipfile
from importlib.metadata import version

import pytest
from exporting import exported

import workings
from workings import WorkingsError
from workings.store import Journal

SHAPED = "sk-ant-" + "a1B2" * 8
OURS = "Zq7-not-shaped-like-any"


def test_a_bundle_replays_once_the_run_is_gone(bench, tmp_path):
    bench.run()
    journal = (bench.out / "journal.jsonl").read_bytes()
    done = exported(bench.out, tmp_path / "study.zip", "bundle")
    shutil.rmtree(bench.out)
    shutil.rmtree(bench.task)
    zipfile.ZipFile(done.path).extractall(tmp_path / "elsewhere")
    bundle = tmp_path / "elsewhere/study"
    audit = workings.audit(bundle, replay=True, sandbox=bench.confined)
    assert audit.errors == () and audit.replay.state == "reproduced" and done.warnings == ()
    assert all(number.executed and number.reproduced for number in audit.numbers) and audit.numbers
    assert (bundle / "journal.jsonl").read_bytes() == journal
    assert f"numpy=={version('numpy')}\n" in (bundle / "requirements.txt").read_text()
    for file, digest in json.loads((bundle / "bundle.json").read_text())["files"].items():
        assert hashlib.sha256((bundle / "workspace" / file).read_bytes()).hexdigest() == digest


def test_a_bundle_holds_no_secret_and_still_replays(bench, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_LOGIN", OURS)
    monkeypatch.setenv("DB_PASSWORD", "correcthorse")
    monkeypatch.setenv("LAB_ACCESS_KEY", "/Jalr+K7MDENG")
    (tmp_path / "private.txt").write_text("outside the run")
    work = f"""good_code
        echo 'key = "{SHAPED}"; print(key, "{OURS}", "db://me:hunter22@lab")' >> code/means.py
        echo "$LAB_LOGIN" | tee ~/.netrc .env code/.env notes/login.txt
        echo '["opensesame"]' > code/credentials.json
        echo correcthorse /Jalr+K7MDENG >> notes/login.txt
        printf '\\0\\1%s' "$LAB_LOGIN" > code/blob.bin
        ln -s {tmp_path}/private.txt code/link.txt
        workings exec -- bash code/run.sh"""
    bench.agent(investigate=work).run(pass_env=["LAB_LOGIN"])
    assert OURS in (bench.out / "journal.jsonl").read_text()
    done = exported(bench.out, tmp_path / "bundle", "bundle")
    everything = b"".join(path.read_bytes() for path in done.path.rglob("*") if path.is_file())
    for secret in (
        SHAPED,
        OURS,
        "hunter22",
        "opensesame",
        "correcthorse",
        "/Jalr",
        "outside the run",
    ):
        assert secret.encode() not in everything
    manifest = json.loads((done.path / "bundle.json").read_text())
    assert set(manifest["redacted"]) == {"code/means.py", "notes/login.txt", "journal.jsonl"}
    assert set(manifest["left_out"]) == {
        ".env",
        "code/.env",
        "code/blob.bin",
        "code/credentials.json",
    }
    assert len(done.warnings) == 7
    audit = workings.audit(done.path, replay=True, sandbox=bench.confined)
    assert audit.errors == () and all(number.executed for number in audit.numbers)


def test_data_can_be_left_to_its_hashes(bench, tmp_path):
    bench.run()
    bundle = exported(bench.out, tmp_path / "bundle", "bundle", no_data=True).path
    table = bench.task / "data/yields.csv"
    digest = hashlib.sha256(table.read_bytes()).hexdigest()
    assert json.loads((bundle / "bundle.json").read_text())["supplied"] == {
        "data/yields.csv": digest
    }
    assert [error.kind for error in workings.audit(bundle).errors] == ["data_modified"]
    shutil.copytree(table.parent, bundle / "workspace/data")
    assert workings.audit(bundle).errors == ()
    with pytest.raises(WorkingsError, match="is not empty"):
        exported(bench.out, bundle, "bundle")
    with Journal(bench.out / "journal.jsonl"), pytest.raises(WorkingsError, match="still working"):
        exported(bench.out, tmp_path / "live", "bundle")
    assert not list(tmp_path.glob(".partial-*"))


def test_a_lone_markdown_file_does_not_bring_its_folder(tmp_path):
    (tmp_path / "notes.md").write_text("# Notes\n")
    with pytest.raises(WorkingsError, match="Name a run"):
        exported(tmp_path / "notes.md", tmp_path / "out.zip", "bundle")
