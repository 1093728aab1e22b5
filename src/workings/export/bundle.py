"""A study packed for another machine: a folder that `workings audit --replay` takes for the run."""

import hashlib
import json
import platform
import re
import shutil
from importlib.metadata import distributions, version
from importlib.resources import files
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from workings.auditing import Study
from workings.auditing.history import History
from workings.auditing.workspace import MAX_CODE_BYTES, MAX_FILES, role
from workings.core.errors import WorkingsError
from workings.core.events import Event
from workings.core.layout import NOTES, SUPPLIED
from workings.core.record import Record
from workings.core.text import printable
from workings.export.redaction import REDACTED, Secrets
from workings.sandbox.environment import find_python
from workings.store import (
    Entry,
    Journal,
    Objects,
    RunFolder,
    Store,
    is_live,
    place,
    read_events,
    read_text,
)

MANIFEST = "bundle.json"
_CHUNK, _OVERLAP = 1 << 24, 1 << 14
_HASH = re.compile(rb'(?<=")[0-9a-f]{64}(?=")')
_PIN = re.compile(r"[A-Za-z0-9][\w.-]*==[\w.!+]+")
_UNWANTED = "data and papers were not asked for"
_CREDENTIALS = re.compile(r"(?:.*/)?(?:id_\w+sa|id_ed25519|credentials(?:\.json)?|.*\.(?:pem|env))")


class Manifest(Record):
    """`supplied` and `files` are SHA-256 hashes. `redacted` files have been changed."""

    format: Literal[1] = 1
    workings: str
    python: str
    supplied: dict[str, str]
    files: dict[str, str]
    redacted: tuple[str, ...]
    left_out: dict[str, str]


def write_bundle(study: Study, root: Path, *, with_data: bool) -> list[str]:
    """Fills an empty folder. Returns warnings."""
    history, workspace = study.history, study.workspace
    if history and is_live(history.folder.journal):
        raise WorkingsError("The run is still working. Let it end or stop it, and then export.")
    if not workspace.listing.whole:
        raise WorkingsError(f"The workspace holds over {MAX_FILES:,} files. Remove some.")
    packer = _Packer(study, RunFolder(root))
    for file in workspace.listing.sizes:
        packer.add(file, with_data=with_data)
    if history:
        packer.add_history(history)
    python, pins = _environment(history)
    manifest = Manifest(
        workings=version("workings"),
        python=python,
        supplied=packer.supplied,
        files=packer.hashes,
        redacted=tuple(map(printable, packer.redacted)),
        left_out=packer.left_out,
    )
    place(root, MANIFEST, manifest.model_dump_json(indent=1) + "\n")
    place(root, "requirements.txt", "".join(f"{pin}\n" for pin in pins))
    readme = (files(__package__) / "bundle.md").read_text(encoding="utf-8")
    place(root, "README.md", readme.format(python=python, target="." if history else "workspace"))
    return [
        *(f"A secret in {file} was replaced by [redacted]." for file in manifest.redacted),
        *(f"{f} is left out: {why}." for f, why in packer.left_out.items() if why != _UNWANTED),
    ]


class _Packer:
    """What is redacted gets another hash, so each tree and event that names it is written anew."""

    def __init__(self, study: Study, target: RunFolder) -> None:
        self._workspace, self._target = study.workspace, target
        settings = study.history.state.settings if study.history else None
        choices = (settings, *settings.roles.values()) if settings else ()
        keys = [choice.key_variable for choice in choices if choice.key_variable]
        self._secrets = Secrets([*keys, *(settings.pass_env if settings else ())])
        self._objects = Objects(target.store / "objects")
        self._renamed: dict[bytes, bytes] = {}
        self._carried: set[str] = set()
        self.supplied: dict[str, str] = {}
        self.hashes: dict[str, str] = {}
        self.redacted: list[str] = []
        self.left_out: dict[str, str] = {}
        target.workspace.mkdir()

    def add(self, file: str, *, with_data: bool) -> None:
        supplied, name = file.partition("/")[0] in SUPPLIED, printable(file)
        # A paper's extracted text is no more ours to pass on than the paper.
        wanted = with_data or not (supplied or file.startswith(f"{NOTES}/papers/"))
        if "/." in f"/{file}" or _CREDENTIALS.fullmatch(file):
            self.left_out[name] = "files named so may hold secrets"
            return
        if (source := self._workspace.path(file)) is None:
            self.left_out[name] = "it cannot be read"
            return
        digest, tainted = self._scan(source)
        if supplied:
            self.supplied[name] = digest
        if not wanted:
            self.left_out[name] = _UNWANTED
        elif tainted and (
            supplied or source.stat().st_size > _CHUNK or b"\0" in source.read_bytes()
        ):
            self.left_out[name] = "it holds what looks like a secret"
        else:
            target = self._target.workspace / file
            target.parent.mkdir(parents=True, exist_ok=True)
            if tainted:
                target.write_bytes(content := self._secrets.redact(source.read_bytes()))
                digest = self._rename(digest, hashlib.sha256(content).hexdigest())
                self.redacted.append(file)
            else:
                shutil.copyfile(source, target)
            target.chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)
            self.hashes[name] = digest

    def _scan(self, path: Path) -> tuple[str, bool]:
        hasher, tail, tainted = hashlib.sha256(), b"", False
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                hasher.update(chunk)
                tainted = tainted or self._secrets.occur_in(tail + chunk)
                tail = chunk[-_OVERLAP:]
        return hasher.hexdigest(), tainted

    def _rename(self, old: str, new: str) -> str:
        self._renamed[old.encode()] = new.encode()
        return new

    def _carry(self, digest: str, content: bytes) -> None:
        """Stores the content in place of the object that had this hash."""
        self._rename(digest, self._objects.put(content))

    def _rewritten(self, content: bytes) -> bytes:
        renamed = _HASH.sub(lambda found: self._renamed.get(found[0], found[0]), content)
        return self._secrets.redact(renamed)

    def add_history(self, history: History) -> None:
        """The journal, the logs, every snapshot's list of files, and the code that was executed."""
        store = Store(history.folder.store, read_only=True)
        state, objects = history.state, store.objects
        snapshots = [state.prepared.supplied if state.prepared else None]
        snapshots += (s for ran in state.executions for s in (ran.before, ran.after))
        snapshots += (s for step in state.history for s in (step.before, step.after))
        for snapshot in filter(None, snapshots):
            self._carry_tree(objects, snapshot, "")
        supplied = store.supplied_files(state)
        for name in supplied.keys() - self.supplied.keys():
            self.supplied[printable(name)] = supplied[name].content
            self.left_out.setdefault(printable(name), "it cannot be read")
        for each in state.executions:
            if each.wrote:
                self._carry(each.wrote, self._rewritten(objects.get(each.wrote)))
            log = str(history.folder.execution_log(each.index).relative_to(history.folder.root))
            if (text := read_text(history.folder.root, log)) is not None:
                clean = self._secrets.redact(text.encode(errors="surrogateescape"))
                place(self._target.root, log, clean.decode(errors="surrogateescape"))
        self._carry_journal(history.folder.journal)

    def _carry_tree(self, objects: Objects, digest: str, prefix: str) -> None:
        if prefix + digest in self._carried:
            return
        self._carried.add(prefix + digest)
        listing = objects.get(digest)
        for name, fields in json.loads(listing).items():
            entry, path = Entry(*fields), prefix + name
            if entry.kind == "folder":
                self._carry_tree(objects, entry.content, f"{path}/")
            elif entry.kind == "file" and role(path) == "code" and entry.size <= MAX_CODE_BYTES:
                code = self._secrets.redact(objects.get(entry.content))
                kept = REDACTED if _CREDENTIALS.fullmatch(path) else code
                self._carry(entry.content, kept)
        self._carry(digest, self._rewritten(listing))

    def _carry_journal(self, path: Path) -> None:
        original = path.read_bytes()
        if self._rewritten(original) == original:
            self._target.journal.write_bytes(original)
            return
        if self._secrets.occur_in(original):
            self.redacted.append(path.name)
        adapter = TypeAdapter[Event](Event)
        with Journal(self._target.journal) as journal:
            for event in read_events(path):
                text = self._rewritten(event.model_dump_json().encode())
                journal.append(adapter.validate_json(text))


def _environment(history: History | None) -> tuple[str, list[str]]:
    """The Python's version and its packages, read from their metadata so that nothing is run."""
    python, folders = platform.python_version(), [str(p) for p in find_python(None).search_path]
    for own in sorted(history.folder.env.glob("lib/python*/site-packages")) if history else ():
        inherited = re.findall(r"addsitedir\('([^'\\]+)'\)", read_text(own, "~inherited.pth") or "")
        python, folders = own.parent.name.removeprefix("python"), [str(own), *inherited]
    pins: dict[str, str] = {}
    for each in distributions(path=folders):
        pin = "{name}=={version}".format_map({"name": "", "version": ""} | each.metadata.json)
        # One that was installed from a folder or an address is in no index under that name.
        if _PIN.fullmatch(pin) and each.read_text("direct_url.json") is None:
            pins.setdefault(re.sub(r"[_.]", "-", each.name.lower()), pin)
    return python, [pins[name] for name in sorted(pins) if name != "workings"]
