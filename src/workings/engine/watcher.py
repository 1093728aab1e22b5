"""How a face follows a live run."""

from workings.core.events import Event
from workings.core.state import State


class Watcher:
    """This one shows nothing and consents to nothing. Any thread may call it."""

    def event(self, event: Event, state: State) -> None:
        """An event is in the journal, and `state` includes it."""

    def activity(self, text: str) -> None:
        """One line about what the agent is doing."""

    def notice(self, text: str) -> None:
        """Something that the user should know and that is not an event."""

    def consent(self, question: str) -> bool:
        return False
