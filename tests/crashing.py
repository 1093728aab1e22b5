"""Carries a run to its end as a user would, in a process that dies after a chosen event.

Usage: python crashing.py TASK OUT SETTINGS_JSON EVENT_NUMBER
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


def die_after(number):
    append, written = Journal.append, []

    def append_then_die(journal, event):
        append(journal, event)
        if event.type != "tick":
            written.append(event)
        if len(written) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    Journal.append = append_then_die


if __name__ == "__main__":
    AGENTS["scripted"] = "scripted:Scripted"
    die_after(int(sys.argv[4]))
    carry(sys.argv[1], sys.argv[2], json.loads(sys.argv[3]))
