"""The evidence that guards a move, read from the journal and a snapshot."""

from functools import cached_property

from workings.core.layout import CODE, IMAGES, OUTPUTS, RUN_SCRIPT
from workings.core.recipe import Evidence
from workings.core.state import State
from workings.core.validity import hypotheses
from workings.store import Store

DESIGN = "stages/design.md"


class Guards:
    def __init__(self, state: State, store: Store, snapshot: str) -> None:
        self._state, self._store, self._snapshot = state, store, snapshot

    @cached_property
    def _files(self) -> dict[str, str]:
        entries = self._store.files(self._snapshot).items()
        return {path: each.content for path, each in entries if each.size and each.kind != "link"}

    def lacks(self, evidence: Evidence) -> str | None:
        match evidence:
            case "hypotheses":
                return None if hypotheses(self._state) else "there is no hypothesis"
            case "design":
                return None if DESIGN in self._files else f"there is no {DESIGN}"
            case "code":
                return None if self._code_runs() else "the code as it stands has not run"
            case "results":
                return None if self._has_results() else "no execution has produced a result"
            case "verdicts":
                decided = {j.criterion for j in self._state.judgements("hypothesis") if j.basis}
                left = [each.id for each in hypotheses(self._state) if each.id not in decided]
                return f"there is no verdict on {', '.join(left)}" if left else None
            case "figure":
                drawn = any(f.startswith(f"{IMAGES}/") and f.endswith(".png") for f in self._files)
                return None if drawn else "there is no figure"
            case "report":
                return None if self._store.agent_report(self._snapshot) else "there is no report"

    def _code_runs(self) -> bool:
        code = self._store.entry(self._snapshot, CODE)
        return RUN_SCRIPT in self._files and any(
            each.exit_code == 0 and each.after and self._store.entry(each.after, CODE) == code
            for each in reversed(self._state.executions)
        )

    def _has_results(self) -> bool:
        return any(
            path.startswith(f"{OUTPUTS}/") and self._files.get(path) == content
            for each in reversed(self._state.executions)
            if each.exit_code == 0
            for path, content in self._store.written(each).items()
        )
