"""Carries a run to its end as a user would, in processes that are killed at every event.

Usage: python crashing.py TASK OUT SETTINGS_JSON

Each process dies just after the first event that none has died at, and the next one takes over.
The events are printed, one to a line.
"""

import json
import os
import signal
import sys
from pathlib import Path

import workings
from workings.agents import AGENTS
from workings.store import Journal, read_events


def carry(task, out, settings):
    """Asks for the first gate's step again, and approves the rest."""
    journal = Path(out, "journal.jsonl")
    status = workings.resume(out) if journal.exists() else workings.run(task, out=out, **settings)
    while status.state == "waiting":
        if any(event.type == "gate_decided" for event in read_events(journal)):
            workings.approve(out)
        else:
            workings.revise(out, "Once more.")
        status = workings.resume(out)
    return status


def moments(events):
    """A name for each event that stays the same however often the run was interrupted before."""
    finished = 0
    for event in events:
        finished += getattr(event, "outcome", "interrupted") != "interrupted"
        final = getattr(event, "final", False) or getattr(event, "step", 0) is None
        detail = getattr(event, "check", getattr(event, "outcome", ""))
        yield f"{finished} {event.type} {detail} {'final' * final}".strip()


def die_at_the_next_new_event(journal_path, passed):
    append = Journal.append

    def append_then_die(journal, event):
        append(journal, event)
        *_, moment = moments(read_events(journal_path))
        if event.type != "tick" and moment not in passed.read_text().splitlines():
            with passed.open("a") as file:
                print(moment, file=file)
            os.kill(os.getpid(), signal.SIGKILL)

    Journal.append = append_then_die


def main(task, out, settings):
    journal, passed = Path(out, "journal.jsonl"), Path(f"{out}.kills")
    passed.touch()
    AGENTS["scripted"] = "scripted:Scripted"
    for name in ("scripted", "workings.api.runs", "workings.auditing.examination"):
        __import__(name)  # Once here, and not in every process.
    before = b""
    while True:
        if (child := os.fork()) == 0:
            die_at_the_next_new_event(journal, passed)
            carry(task, out, json.loads(settings))
            os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert workings.status(out).state != "running"
        assert journal.read_bytes().startswith(before)
        before = journal.read_bytes()
        if code != -signal.SIGKILL:
            print(passed.read_text())
            return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
