"""Confined processes, the environment that experiments run in, and recorded executions."""

from workings.sandbox.confine import Sandbox, probe
from workings.sandbox.environment import prepare_environment, python_sandbox, run_sandbox
from workings.sandbox.process import Process, by_line, run, spawn
from workings.sandbox.programs import program_paths

__all__ = [
    "Process",
    "Sandbox",
    "by_line",
    "prepare_environment",
    "probe",
    "program_paths",
    "python_sandbox",
    "run",
    "run_sandbox",
    "spawn",
]
