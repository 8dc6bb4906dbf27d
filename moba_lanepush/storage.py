"""How every command writes: atomically, under a lock, with a format version and checksums."""

import contextlib
import csv
import functools
import hashlib
import io
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

type PathLike = str | os.PathLike[str]
FORMAT_VERSION = 1
BUILT_IN = "builtin:"  # before a name that must not be taken for a folder
_LOCK, _JOB, _DRAFT = ".lock", "job.json", ".draft-"
STAGES = "stages"  # of a job's folder: the jobs that it began from
_SEAL = "record_sha256"
_LARGEST_TEXT = 1_000_000
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")  # which file managers leave in any folder


@contextlib.contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Name the file in the system's errors that name none, such as that of a full disk."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = str(path)
        raise


@contextlib.contextmanager
def _drafting(draft: Path, path: Path) -> Iterator[None]:
    with naming_file(path):
        yield
        if draft.is_file():
            with draft.open("ab") as file:
                os.fsync(file.fileno())  # or a power cut could leave the new name empty
    draft.replace(path)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that replaces `path`, in a job's folder, only if the block succeeds."""
    draft = path.with_name(f"{_DRAFT}{secrets.token_hex(4)}-{path.name}")
    try:
        with _drafting(draft, path):
            yield draft
    finally:
        discard(draft)


def discard(path: Path) -> None:
    """Delete a file or folder of ours, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def require_unused(path: Path, allowed: tuple[str, ...] = ()) -> None:
    """Refuse a file, or a folder that holds more than entries whose names begin as `allowed`."""
    entries = path.iterdir() if path.is_dir() else ()
    if path.is_file() or not all(each.name.startswith(allowed + _LITTER) for each in entries):
        raise FileExistsError(f"{path} already exists; choose another path, or delete it first")


def _discard_abandoned_drafts(folder: Path) -> None:
    """Delete what killed writers left: a living one holds its draft's lock."""
    for lock in folder.glob(f"{_DRAFT}*/{_LOCK}"):
        with contextlib.suppress(OSError):  # which `Timeout` is
            FileLock(lock).acquire(timeout=0).lock.release()
            shutil.rmtree(lock.parent)


@contextlib.contextmanager
def creating(path: PathLike) -> Iterator[Path]:
    """Yield a draft path for a new file or folder, which appears whole or not at all.

    The draft's own folder is scratch space.
    """
    target = Path(path).resolve()
    require_unused(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    _discard_abandoned_drafts(target.parent)
    with (
        tempfile.TemporaryDirectory(prefix=_DRAFT, dir=target.parent) as scratch,
        FileLock(Path(scratch, _LOCK)),
        _drafting(draft := Path(scratch, f"new-{target.name}"), target),
    ):
        yield draft
        require_unused(target)
        if target.is_dir():
            shutil.rmtree(target)


def built_in_name(given: object, names: Collection[str], *marks: str) -> str | None:
    """Return the built-in name that a user means, or `None` if they mean a path.

    A name is ambiguous if a folder of that name holds one of the files in `marks`.
    """
    if not isinstance(given, str) or given.removeprefix(BUILT_IN) not in names:
        return None
    if any(Path(given, mark).is_file() for mark in marks):
        raise ValueError(
            f"{given!r} is ambiguous: write ./{given} for the folder here, "
            f"or {BUILT_IN}{given} for the one that comes with the package"
        )
    return given.removeprefix(BUILT_IN)


def write_bytes(path: Path, content: bytes) -> None:
    """Replace a file atomically."""
    with replacing(path) as draft:
        draft.write_bytes(content)


def read_text(path: Path) -> str:
    """Return a user's text file, in UTF-8 or in Windows' "Unicode"."""
    with path.open("rb") as file:
        content = file.read(_LARGEST_TEXT + 1)
    if len(content) > _LARGEST_TEXT:
        raise ValueError(f"{path} is too large: the limit is {_LARGEST_TEXT:,} bytes")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not Unicode text; save it as UTF-8 text or CSV") from None


def write_table(path: Path, columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Replace a CSV file."""
    text = io.StringIO()
    csv.writer(text).writerows([columns, *rows])
    write_bytes(path, text.getvalue().encode())


def checksum(content: bytes) -> str:
    """Return the SHA-256 that records hold."""
    return hashlib.sha256(content).hexdigest()


def inside(folder: Path, name: str) -> Path:
    """Return a folder's entry, refusing a name that leads elsewhere. It may be a link."""
    if (path := folder / name).name != name or name == "..":
        raise ValueError(f"{path} leads outside {folder}")
    return path


def read_checked(folder: Path, name: str, expected: str) -> bytes:
    """Return the bytes of a folder's file if they have the recorded checksum."""
    if not (path := inside(folder, name)).is_file():
        raise FileNotFoundError(f"{path} is missing")
    content = path.read_bytes()
    if checksum(content) != expected:
        raise ValueError(
            f"{path} is damaged: it was cut short or altered, and fails its recorded checksum"
        )
    return content


def _seal(record: Mapping[str, Any]) -> str:
    """Return a checksum of the content, which line endings and indentation do not change."""
    return checksum(json.dumps(record, sort_keys=True).encode())


def write_record(path: Path, kind: str, fields: Mapping[str, Any]) -> None:
    """Write a JSON record that names its kind and format version, and holds its own checksum."""
    record = {"format": kind, "format_version": FORMAT_VERSION, **fields}
    write_bytes(path, (json.dumps(record | {_SEAL: _seal(record)}, indent=2) + "\n").encode())


class Record(dict[str, Any]):
    """A stored JSON object, whose missing fields are reported as damage."""

    def __init__(self, path: Path, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        self.path = path

    def __missing__(self, key: str) -> Any:
        raise ValueError(f"{self.path} is damaged: it lacks the field {key!r}")


def read_record(path: Path, kind: str) -> Record:
    """Read a JSON record, refusing another kind, a newer format or an altered one."""
    if not path.is_file():
        raise FileNotFoundError(f"{path.parent} holds no finished {kind}: {path.name} is missing")
    try:
        record = json.loads(path.read_bytes(), object_hook=functools.partial(Record, path))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
    if not isinstance(record, Record) or record.get("format") != kind:
        raise ValueError(f"{path} does not describe a LanePush {kind}")
    if record["format_version"] != FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {record['format_version']}, and this moba-lanepush reads "
            f"version {FORMAT_VERSION}; upgrade the package"
        )
    if record.pop(_SEAL, None) not in (None, _seal(record)):
        raise ValueError(f"{path} is damaged: it was altered, and fails its own checksum")
    return record


@contextlib.contextmanager
def job_folder(
    folder: PathLike, kind: str, settings: Mapping[str, Any], budget: str | None = None
) -> Iterator[Path]:
    """Lock a folder for a resumable job: a new or empty one, or one that this same job began.

    The setting that `budget` names may have grown since.
    """
    if not ((path := Path(folder)) / _JOB).exists():
        require_unused(path, (_LOCK, _DRAFT, STAGES))
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / _LOCK).acquire(timeout=0)
    except Timeout:
        raise FileExistsError(f"another process is writing to {path}") from None
    with lock:
        settings = json.loads(json.dumps(settings))
        if not (path / _JOB).exists() or _same_job(path, kind, settings, budget) != settings:
            write_record(path / _JOB, "job", {"job": kind, "settings": settings})
        for draft in path.glob(f"{_DRAFT}*"):
            discard(draft)
        yield path


def _same_job(path: Path, kind: str, settings: Mapping[str, Any], budget: str | None) -> Any:
    """Return the settings of the folder's job, unless it is another job."""
    job = read_record(path / _JOB, "job")
    if job["job"] != kind:
        raise FileExistsError(f"{path} holds a {job['job']}, not a {kind}; choose another folder")
    began = job["settings"]
    changes = [
        f"{name} was {began.get(name)!r}, now {settings.get(name)!r}"
        for name in {**began, **settings}
        if began.get(name) != settings.get(name)
        and not (name == budget and settings[name] > began[name])
    ]
    if changes:
        raise FileExistsError(
            f"{path} holds a {kind} with other settings ({'; '.join(changes)}); "
            "repeat them to resume it, or choose another folder"
        )
    return began
