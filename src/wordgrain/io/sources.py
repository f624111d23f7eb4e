"""Finding what a user's name for a model or a vocabulary refers to."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from wordgrain.cache import home
from wordgrain.errors import WordgrainError, shown
from wordgrain.io.paths import PathLike

BUNDLED = Path(__file__).parents[1] / "bundled"
_PLAIN_NAME = re.compile(r"\w[\w-]*")
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_FILE_NAME = re.compile(r".*\.(json|txt|model|vocab|tiktoken|gz|xz|zst)")


def find_source(
    source: PathLike, kind: str, hub_files: Sequence[str], revision: str | None, companions: Sequence[str] = ()
) -> Path:
    """Look for a bundled name, an installed name, a path, then a hub name. `kind` names the folders.

    From the hub comes the first of `hub_files` that the repository has, and beside it any files that match
    the patterns in `companions`.
    """
    if not isinstance(source, str | os.PathLike):
        raise WordgrainError(f"{shown(source)} is not a name or a path")
    name = source if isinstance(source, str) else ""
    if _PLAIN_NAME.fullmatch(name):
        for folder in (BUNDLED / kind / name, home() / kind / name):
            if folder.is_dir():
                return folder
    if os.path.exists(source) and str(source):  # noqa: PTH110 (Path.exists raises for a name that is too long)
        return Path(source)
    if not _HUB_NAME.fullmatch(name) or _FILE_NAME.fullmatch(name):
        raise WordgrainError(f"{source or shown(source)}: no such file or folder; check the path")
    return _download(name, kind, hub_files, revision, companions)


def is_from_hub(source: PathLike, found: Path) -> bool:
    return not found.is_relative_to(source) and found.parent.parent.name == "snapshots"


def _download(name: str, kind: str, files: Sequence[str], revision: str | None, companions: Sequence[str]) -> Path:
    from huggingface_hub import errors, hf_hub_download, snapshot_download

    reason = f"has none of {', '.join(files)}"
    for file in files:
        try:
            path = Path(hf_hub_download(name, file, revision=revision))
            if companions:
                snapshot_download(name, revision=revision, allow_patterns=list(companions))
            return path
        except (errors.RemoteEntryNotFoundError, errors.LocalEntryNotFoundError) as error:
            if isinstance(error, errors.LocalEntryNotFoundError):
                reason = "cannot be reached or does not have it"
        except Exception as error:  # The hub's client raises its HTTP library's errors too.
            reason = f"says: {str(error).strip().splitlines()[0]}"
            break
    bundled = ", ".join(sorted(folder.name for folder in (BUNDLED / kind).iterdir()))
    raise WordgrainError(f"{name}: not a path or one of the bundled {kind} ({bundled}), and the hub {reason}")
