"""Hidden drafts, so that a file or a folder appears whole or not at all."""

import glob
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from wordgrain.errors import WordgrainError

_DRAFTS: set[Path] = set()


@contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WordgrainError(f"{path}: cannot write it: {error.strerror or error}") from error


def _draft_name(path: Path) -> str:
    return f".{path.name[:100]}.{os.urandom(4).hex()}.part"


def _discard(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()
    _DRAFTS.discard(draft)


def discard_drafts_of(path: Path) -> None:
    """Delete the drafts of a file that a killed process has left."""
    for draft in path.parent.glob(f".{glob.escape(path.name[:100])}.????????.part"):
        _discard(draft)


def discard_drafts() -> None:
    """Delete all of this process's drafts, because it must end before their `with` blocks can."""
    for draft in list(_DRAFTS):
        _discard(draft)


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A hidden file to write, which takes the place of `path` if the block succeeds."""
    with _naming_failures(path):
        if path.exists() and not path.is_file():  # A device or a pipe must not be renamed over.
            yield path
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(_draft_name(path))
        try:
            _DRAFTS.add(draft)
            draft.touch(exist_ok=False)
            if path.exists():
                draft.chmod(stat.S_IMODE(path.stat().st_mode))
            yield draft
            draft.replace(path)
        finally:
            _discard(draft)


@contextmanager
def drafting_folder(folder: Path, markers: Sequence[str], outdated: Sequence[str] = ()) -> Iterator[Path]:
    """A hidden folder for files that belong together. Once all are written they move into `folder`.

    The `markers` say that a set is whole: older ones go first, as do `outdated` files, and the new ones come last.
    """
    draft = folder / _draft_name(Path("folder"))
    try:
        with _naming_failures(folder):
            _DRAFTS.add(draft)
            draft.mkdir(parents=True)
            yield draft
            last = [name for name in markers if (draft / name).exists()]
            for name in [*last, *outdated]:
                (folder / name).unlink(missing_ok=True)
            for name in [*(file.name for file in draft.iterdir() if file.name not in last), *last]:
                (draft / name).replace(folder / name)
    finally:
        _discard(draft)
