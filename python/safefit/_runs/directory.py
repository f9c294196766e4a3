"""Creating, locking and pruning run directories. docs/runs.md describes the format."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import shutil
import tempfile
import time
from pathlib import Path
from typing import IO, Any, Collection, Iterator

from .._process import system
from .._standalone import dependencies
from ..errors import SafefitError

FORMAT = 2
RECORD, LOG, JOB, CHECKPOINT, RESULT = "run.json", "log.txt", "job", "checkpoint.npz", "result.npz"
KEEP_SECONDS = 7 * 24 * 3600
KEEP_FINISHED = 10
KEEP_DATA_OF = 2  # A fit and a prediction that take turns.
MAX_RECORD_BYTES = 256 * 1024**2
SUCCEEDED = ("ok", "recovered")
_FULL = (errno.ENOSPC, errno.EDQUOT)
_SPARE, _SPARE_BYTES = "spare", 256 * 1024


def cache_folder() -> Path:
    return Path(dependencies.cache_folder())


def default_parent() -> Path:
    return cache_folder() / "runs"


class Lock:
    """Marks a run as in use. The system releases it if its holder dies."""

    def __init__(self, folder: Path) -> None:
        self._file = open(folder / "lock", "ab")  # noqa: SIM115
        try:
            self.held = self.is_real = system.try_lock(self._file)
        except OSError:  # Some network file systems have no locks.
            self.held, self.is_real = True, False

    def close(self) -> None:
        if self._file.closed:
            return
        with self._file:
            if self.is_real:
                system.unlock(self._file)


def create(parent: str | None) -> tuple[Path, Lock]:
    root = Path(parent) if parent else default_parent()
    with explain_write_errors(root):
        root.mkdir(parents=True, exist_ok=True, mode=0o700)
        folder = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=root))
        lock = Lock(folder)
        (folder / JOB).mkdir()
        return folder, lock


@contextlib.contextmanager
def explain_write_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        step = "Free some space, or choose" if error.errno in _FULL else "Choose"
        raise SafefitError(
            f"Cannot write the run's files in {folder}. Nothing was run.",
            [("x", reason_of(error)), (">", f"{step} another folder with the option `run_dir`.")],
        ) from error


def reason_of(error: OSError) -> str:
    return "The disk is full." if error.errno in _FULL else f"{error.strerror or error}."


@contextlib.contextmanager
def explain_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Unpickling and unzipping can raise anything.
        folder = file.parent.parent if file.parent.name == JOB else file.parent
        way_out = [f"To train from the beginning, delete {file} and resume."] * (file.name == CHECKPOINT)
        raise damaged(folder, f"{file.name} cannot be read ({error}).", *way_out) from None


@contextlib.contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[IO[bytes]]:
    """Write a file so that readers see all of the old one or all of the new."""
    partial = path.with_name(path.name + ".part")
    try:
        with open(partial, "wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _replace(source: Path, target: Path) -> None:
    # Windows refuses while a reader, often a virus scanner, has the target open.
    for _ in range(40):
        with contextlib.suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.05)
    return os.replace(source, target)


def write_record(folder: Path, record: dict[str, Any]) -> None:
    # JSON has no NaN or Infinity, so they are stored as strings.
    plain = json.loads(json.dumps(record), parse_constant=str)
    with replacing(folder / RECORD) as file:
        file.write(json.dumps(plain, indent=1).encode())


@contextlib.contextmanager
def keeping_room(folder: Path) -> Iterator[None]:
    """So that the record can still say how the run ended, if the disk fills meanwhile."""
    with contextlib.suppress(OSError):
        (folder / _SPARE).write_bytes(bytes(_SPARE_BYTES))
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            (folder / _SPARE).unlink()


def read_record(folder: Path) -> dict[str, Any]:
    path = folder / RECORD
    if not path.is_file():
        raise SafefitError(f"{folder} is not a run directory: it has no {RECORD}.")
    try:
        if path.stat().st_size > MAX_RECORD_BYTES:
            raise ValueError("it is over 256 MB")
        record: dict[str, Any] = json.loads(path.read_bytes())
        if record["format"] > FORMAT:
            raise SafefitError(
                f"{folder} has format {record['format']}, and this safefit reads up to {FORMAT}.",
                [(">", "Upgrade safefit.")],
            )
        missing = {"kind", "status", "attempts", "settings", "versions"} - record.keys()
        if missing:
            raise KeyError(min(missing))
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise damaged(folder, f"{RECORD} cannot be read ({error})") from None
    return record


def damaged(folder: Path, problem: str, *steps: str) -> SafefitError:
    bullets = [("x", problem), *((">", step) for step in steps)]
    return SafefitError(f"The run in {folder} is damaged, and was left as it is.", bullets)


def can_resume(record: dict[str, Any]) -> bool:
    return bool(record["kind"] == "fit" and record["status"] not in SUCCEEDED)


def drop_job(folder: Path) -> None:
    """Remove the copy of the user's data and model, which only resuming needs."""
    shutil.rmtree(folder / JOB, ignore_errors=True)
    with contextlib.suppress(OSError):
        (folder / CHECKPOINT).unlink()


def drop_job_unless_in_use(folder: Path) -> None:
    with contextlib.suppress(OSError), contextlib.closing(Lock(folder)) as lock:
        if lock.held:
            drop_job(folder)


def worth_keeping(folder: Path, record: dict[str, Any]) -> bool:
    """An error before the first checkpoint would only happen again."""
    pointless = record["status"] == "error" and not (folder / CHECKPOINT).exists()
    return can_resume(record) and not pointless


def prune(spare: Collection[Path] = ()) -> None:
    """Tidy the default folder. Runs in use, and runs of newer formats, are left alone."""
    finished = 0
    for folder in sorted(default_parent().glob("*-*-*"), reverse=True):
        with contextlib.suppress(OSError):
            age = time.time() - folder.stat().st_mtime
            # A folder without a record may be one that another session is about to lock.
            if folder in spare or (age < 60 and not (folder / RECORD).exists()):
                continue
            with contextlib.closing(Lock(folder)) as lock:
                record = _record_if_any(folder)
                may_be_running = not lock.is_real and record and record["status"] == "running"
                if not lock.held or may_be_running or (record and record["format"] > FORMAT):
                    continue
                # What went wrong stays for the week, so that it can still be reported.
                surplus = False
                if record and not worth_keeping(folder, record):
                    drop_job(folder)
                    finished += record["status"] == "ok"
                    surplus = record["status"] == "ok" and finished > KEEP_FINISHED
                if not (surplus or age > KEEP_SECONDS):
                    continue
                shutil.rmtree(folder, ignore_errors=True)
            shutil.rmtree(folder, ignore_errors=True)  # Windows keeps the lock's file while that is open.


def _record_if_any(folder: Path) -> dict[str, Any] | None:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        return {"kind": None, "status": None, **record, "format": int(record["format"])}
    except (OSError, ValueError, KeyError, TypeError):
        return None
