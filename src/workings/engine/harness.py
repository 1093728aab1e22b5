"""The engine as one step's agent sees it: it meters, watches the clock and runs experiments."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from workings.core.budget import Usage, format_duration
from workings.core.events import Spent
from workings.core.steps import Execution, Failure
from workings.core.text import clip, printable
from workings.engine.budget import contract_for, overspent
from workings.engine.papers import Searcher
from workings.engine.run import Run
from workings.literature import Results
from workings.sandbox import Sandbox, by_line
from workings.sandbox.executions import Executor, discard
from workings.sandbox.process import Output

_ACTIVITY_CHARS = 200


class StepHarness:
    """A check's calls are charged to the latest step, under that step's ceilings."""

    def __init__(self, run: Run, sandbox: Sandbox) -> None:
        self.run, self.step = run, run.state.steps[-1]
        sandbox = replace(sandbox, network=not run.state.settings.offline)
        self._executor = Executor(run.folder, run.store, run.state, sandbox, run.record)
        self._searcher = Searcher(run)
        self._last_sign = time.monotonic()
        self._stalled = False

    @property
    def seconds_left(self) -> float:
        return contract_for(self.run.state, self.run.elapsed, self.step.capability).seconds

    def begin_call(self) -> None:
        self._last_sign, self._stalled = time.monotonic(), False

    def activity(self, text: str = "") -> None:
        self._last_sign = time.monotonic()
        if line := " ".join(printable(clip(text, _ACTIVITY_CHARS)).split()):
            self.run.watcher.activity(line)

    def spend(self, usage: Usage, model: str | None = None) -> None:
        self.activity()
        with self.run.deferring():
            self.run.record(Spent(step=self.step.index, usage=usage, model=model))

    def stopped(self) -> bool:
        return self.why_stopped() is not None

    def why_stopped(self) -> Failure | None:
        if cut := self.cut_short():
            return cut
        limit = self.run.state.settings.idle_timeout
        if self._executor.turn.locked():
            self.activity()  # A long, silent experiment is not a stall.
        self._stalled |= time.monotonic() - self._last_sign > limit
        if self._stalled:
            message = f"the agent was silent for {format_duration(limit)} (see --idle-timeout)"
            return Failure(kind="stall", message=message)
        return None

    def cut_short(self) -> Failure | None:
        """What ends the whole step, where a stall ends only the call."""
        if self.run.halted:
            return Failure(kind="stopped", message="interrupted")
        if cap := overspent(self.run.state, self.run.elapsed, self.step.capability):
            return Failure(kind=cap, message=f"stopped by the {cap} limit")
        if self._searcher.stuck:
            return Failure(kind="stuck", message="the agent kept making searches that were refused")
        return None

    def search(self, query: str, *, limit: int = 10, full_text: bool = False) -> Results:
        self.activity(f"searching: {query}")
        return self._searcher.search(query, limit, full_text)

    def execute(
        self,
        command: Sequence[str],
        *,
        stop: Callable[[], bool] = bool,
        cwd: str = ".",
        stdout: Output = discard,
        stderr: Output = discard,
    ) -> Execution:
        show = by_line(self.activity)

        def shown(piece: bytes) -> None:
            show(piece)
            stdout(piece)

        with self.run.deferring():
            if not (stop() or self.stopped()):
                return self._executor.execute(
                    command,
                    stop=lambda: stop() or self.stopped(),
                    cwd=cwd,
                    stdout=shown,
                    stderr=stderr,
                )
        return Execution(index=0, step=self.step.index, command=(), before=self.step.before)
