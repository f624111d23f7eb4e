"""Hidden drafts, so that a file or a folder appears whole or not at all."""

import glob
import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from wordgrain.errors import WordgrainError
from wordgrain.io.ledger import will_write

_DRAFTS: set[Path] = set()
_NAME_CHARACTERS = 50  # of the file's name in its draft's, so that the draft's is never too long


@contextmanager
def naming_failures(name: object) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WordgrainError(f"{name}: cannot write it: {error.strerror or error}") from error


def _draft_name(path: Path) -> str:
    return f".{path.name[:_NAME_CHARACTERS]}.{os.urandom(4).hex()}.part"


def _discard(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()
    _DRAFTS.discard(draft)


def discard_drafts_of(path: Path) -> None:
    """Delete the drafts of a file that a killed process has left."""
    for draft in path.parent.glob(f".{glob.escape(path.name[:_NAME_CHARACTERS])}.????????.part"):
        _discard(draft)


def discard_drafts() -> None:
    """Delete all of this process's drafts, because it must end before their `with` blocks can."""
    for draft in list(_DRAFTS):
        _discard(draft)


def check_replaceable(path: Path) -> bool:
    """Refuse to replace an input, a loop of links or a protected file. Say whether there is a file to replace."""
    will_write(path)
    try:
        path.stat()
    except FileNotFoundError:
        return False
    if not os.access(path, os.W_OK):
        raise WordgrainError(f"{path}: it is write-protected; change its mode, or write elsewhere")
    return True


def _take_over(draft: Path, older: Path) -> None:
    """Give a finished draft the owner, mode and attributes of an older file, and make sure that it is on the disk."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    status = older.stat()
    for owner in (status.st_uid, -1):  # Anyone may hand a file to a group of theirs, but only root to another user.
        with suppress(OSError, AttributeError):
            os.chown(draft, owner, status.st_gid)
    shutil.copystat(older, draft)
    os.utime(draft)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` if the block succeeds."""
    with naming_failures(path):
        is_replaced = check_replaceable(path)
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(_draft_name(path))
        try:
            _DRAFTS.add(draft)
            draft.touch(0o600 if is_replaced else 0o666, exist_ok=False)
            yield draft
            if path.exists():
                _take_over(draft, path)
            draft.replace(path)
        finally:
            _discard(draft)


def refuse_foreign_files(folder: Path, names: Collection[str], ours: Collection[str]) -> None:
    """A set of files with these names may replace only `ours`: the files of a set that we wrote there before."""
    with naming_failures(folder):
        for name in names:
            if check_replaceable(folder / name) and name not in ours:
                raise WordgrainError(
                    f"{folder / name}: wordgrain did not write this file, which would be lost; write to another folder"
                )


@contextmanager
def drafting_folder(folder: Path, markers: Sequence[str], ours: Collection[str]) -> Iterator[Path]:
    """A hidden folder for files that belong together. Once all are written they replace `ours` in `folder`.

    The `markers` say that a set is whole: older ones go first, and the new ones come last. A file that is new to
    the set gets the owner and mode of the older marker.
    """
    draft = folder / _draft_name(Path("folder"))
    try:
        with naming_failures(folder):
            _DRAFTS.add(draft)
            draft.mkdir(0o700, parents=True)
            yield draft
            names = sorted((file.name for file in draft.iterdir()), key=lambda name: name in markers)
            refuse_foreign_files(folder, [*names, *ours], ours)
            older = [name for name in [*markers, *ours] if name in ours and (folder / name).exists()]
            for name in names if older else ():
                _take_over(draft / name, folder / (name if name in older else older[0]))
            for name in older:
                if name in markers or name not in names:
                    (folder / name).unlink(missing_ok=True)
            for name in names:
                (draft / name).replace(folder / name)
    finally:
        _discard(draft)
