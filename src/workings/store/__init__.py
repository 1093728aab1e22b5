"""What a run keeps on disk: its folder, its journal and its snapshots."""

from workings.store.files import place, read_text
from workings.store.folder import RunFolder
from workings.store.journal import Journal, is_live, read_events
from workings.store.objects import Objects
from workings.store.snapshots import Entry, Store

__all__ = [
    "Entry",
    "Journal",
    "Objects",
    "RunFolder",
    "Store",
    "is_live",
    "place",
    "read_events",
    "read_text",
]
