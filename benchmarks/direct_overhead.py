"""How long the `direct` recipe takes beside the bare CLI, on the same 60 s of scripted work.

Usage: python benchmarks/direct_overhead.py [claude] [codex]

The work is ten rounds of 3 s in the model and 3 s in the shell, then a small analysis and its
report. The time for `direct` is the whole command: start-up, sandbox, proxy, audit and replay.
It needs the CLIs that .ci/agents installs, and reaches no network.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from agents import loopback
from agents.adapters import CLAUDE, CODEX
from agents.trial import ANALYSE, DONE, WRITE, Trial
from model_server import ModelServer, Shell, turns

TARGET = 1.05
ROUNDS, SECONDS = 10, 3
ADAPTERS = {"claude": CLAUDE, "codex": CODEX}
PROVIDER = f'{{name="m", base_url="{loopback.URL}/v1", env_key="OPENAI_API_KEY"}}'
# Offline, each CLI would wait for its telemetry, and that would flatter the ratio.
BARE = {
    "claude": ["claude", "--print", "--permission-mode", "dontAsk", "--allowedTools", "Bash"],
    "codex": [
        *("codex", "exec", "--skip-git-repo-check", "--sandbox", "danger-full-access"),
        *("-c", f"model_providers.m={PROVIDER}", "-c", "model_provider=m"),
        *("-c", "analytics.enabled=false", "-c", "allow_login_shell=false"),
        *("--disable", "plugins", "-"),
    ],
}


def script(request):
    if len(request.results) < ROUNDS:
        time.sleep(SECONDS)
    return turns(*[Shell(f"sleep {SECONDS}")] * ROUNDS, ANALYSE, WRITE, DONE)(request)


def bare(trial, name):
    workspace = shutil.copytree(trial.folder / "task", trial.folder / "bare")
    (trial.bin / "python").symlink_to(os.path.realpath(sys.executable))
    (trial.bin / "workings").write_text('#!/bin/sh\nshift 2\nexec "$@"\n')
    (trial.bin / "workings").chmod(0o755)
    env = trial.env | {"PATH": f"{trial.bin}:/usr/bin:/bin"}
    env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = loopback.start(trial.server, BARE[name], env=env, cwd=workspace, **pipes)
    process.communicate(b"What is the mean mass of the birds?")
    return process.returncode == 0 and (workspace / "outputs/metrics.json").exists()


def direct(trial, _):
    process = trial.start_run("direct")
    process.communicate()
    return process.returncode == 0


def seconds(way, name):
    with (
        TemporaryDirectory() as folder,
        ModelServer(script) as server,
        Trial(ADAPTERS[name], server, Path(folder)) as trial,
    ):
        start = time.monotonic()
        if not way(trial, name) or server.answered != ROUNDS + 3:
            sys.exit(f"{name}, {way.__name__}: the scripted work was not done")
        return time.monotonic() - start


def main():
    missed = False
    for name in sys.argv[1:] or ADAPTERS:
        alone, driven = seconds(bare, name), seconds(direct, name)
        ratio = driven / alone
        print(f"{name}: bare {alone:.1f} s, direct {driven:.1f} s, {ratio:.3f} (at most {TARGET})")
        missed |= ratio > TARGET
    return missed


if __name__ == "__main__":
    try:
        sys.exit(main())
    except pytest.skip.Exception as missing:
        sys.exit(f"Not measured: it {missing}.")
