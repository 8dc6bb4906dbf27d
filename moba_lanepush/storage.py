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
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from filelock import FileLock, Timeout

PathLike: TypeAlias = str | os.PathLike[str]
FORMAT_VERSION = 1
_LOCK, _JOB, _DRAFT = ".lock", "job.json", ".draft-"
_SEAL = "record_sha256"
_PACKAGE = Path(__file__).parent


@contextlib.contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name the file in the system's errors that name none, such as that of a full disk."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = str(path)
        raise


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that replaces `path` only if the block succeeds."""
    draft = path.with_name(f"{_DRAFT}{secrets.token_hex(4)}-{path.name}")
    try:
        with blaming(path):
            yield draft
            if draft.is_file():
                with draft.open("ab") as file:
                    os.fsync(file.fileno())  # or a power cut could leave the new name empty
        draft.replace(path)
    finally:
        discard(draft)


def discard(path: Path) -> None:
    """Delete a file or folder of ours, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def require_unused(path: Path) -> None:
    """Refuse a path that holds anything; an empty folder holds nothing."""
    if path.is_file() or (path.is_dir() and any(path.iterdir())):
        raise FileExistsError(f"{path} already exists; choose another path, or delete it first")


@contextlib.contextmanager
def creating(path: PathLike) -> Iterator[Path]:
    """Yield a draft path for a new file or folder, which appears whole or not at all."""
    target = Path(path).resolve()
    require_unused(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as draft:
        yield draft
        require_unused(target)
        if target.is_dir():
            target.rmdir()


def write_bytes(path: Path, content: bytes) -> None:
    """Replace a file atomically."""
    with replacing(path) as draft:
        draft.write_bytes(content)


def write_table(path: Path, columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Replace a CSV file."""
    text = io.StringIO()
    csv.writer(text).writerows([columns, *rows])
    write_bytes(path, text.getvalue().encode())


def checksum(content: bytes) -> str:
    """Return the SHA-256 that records hold."""
    return hashlib.sha256(content).hexdigest()


def inside(folder: Path, name: str) -> Path:
    """Return a folder's entry, refusing a name or a link that leads elsewhere."""
    path = folder / name
    # Some installers link each of a package's files to their cache.
    is_shipped = folder.is_relative_to(_PACKAGE) and path.name == name
    if not is_shipped and Path(os.path.realpath(path)).parent != folder.resolve():
        raise ValueError(f"{path} leads outside {folder}; copy the file itself into that folder")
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
    if not inside(path.parent, path.name).is_file():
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
def job_folder(folder: PathLike, kind: str, settings: Mapping[str, Any]) -> Iterator[Path]:
    """Lock a folder for a resumable job: a new or empty one, or one that this same job began."""
    path = Path(folder)
    if not (path / _JOB).exists() and not _holds_only_scraps(path):
        require_unused(path)
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / _LOCK).acquire(timeout=0)
    except Timeout:
        raise FileExistsError(f"another process is writing to {path}") from None
    with lock:
        if (path / _JOB).exists():
            _require_same_job(path, kind, json.loads(json.dumps(settings)))
        else:
            write_record(path / _JOB, "job", {"job": kind, "settings": settings})
        for draft in path.glob(f"{_DRAFT}*"):
            discard(draft)
        yield path


def _holds_only_scraps(path: Path) -> bool:
    return path.is_dir() and all(p.name.startswith((_LOCK, _DRAFT)) for p in path.iterdir())


def _require_same_job(path: Path, kind: str, settings: Mapping[str, Any]) -> None:
    job = read_record(path / _JOB, "job")
    if job["job"] != kind:
        raise FileExistsError(f"{path} holds a {job['job']}, not a {kind}; choose another folder")
    began = job["settings"]
    changes = [
        f"{name} was {began.get(name)!r}, now {settings.get(name)!r}"
        for name in {**began, **settings}
        if began.get(name) != settings.get(name)
    ]
    if changes:
        raise FileExistsError(
            f"{path} holds a {kind} with other settings ({'; '.join(changes)}); "
            "repeat them to resume it, or choose another folder"
        )
