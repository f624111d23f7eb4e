"""Finding what a user's name for a model or a vocabulary refers to. Only what may be a hub name goes to the hub."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from wordgrain.cache import home
from wordgrain.errors import WordgrainError, shown
from wordgrain.io.paths import PathLike

BUNDLED = Path(__file__).parents[1] / "bundled"
_PLAIN_NAME = re.compile(r"\w[\w-]*")
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")
_FILE_NAME = re.compile(r".*\.(json|txt|model|vocab|tiktoken|gguf|gz|xz|zst|bz2)")
_UNAUTHORIZED = 401


def _local_names(kind: str) -> list[str]:
    return sorted(path.name for root in (BUNDLED, home()) for path in (root / kind).glob("[!.]*") if path.is_dir())


def _near(name: str, others: Iterable[str]) -> str:
    """The end of a message that suggests a like name, if there is one."""
    import difflib

    by_lower = {other.lower(): other for other in others}
    near = difflib.get_close_matches(name.lower(), by_lower, 1, 0.75)
    return f"did you mean {by_lower[near[0]]}?" if near else ""


def refuse_local_name(name: str, kind: str) -> None:
    """A name that is no path must not be sent to the hub if it was plainly meant for something on this machine."""
    owner, _, rest = name.partition("/")
    if not _HUB_NAME.fullmatch(name) or _FILE_NAME.fullmatch(name):
        raise WordgrainError(f"{name or shown(name)}: no such file or folder; check the path")
    if rest and Path(owner).is_dir():
        advice = _near(name, map(str, Path(owner).iterdir())) or "check the path"
        raise WordgrainError(
            f"{name}: no such file or folder; {advice} (For a hub name, run where there is no folder {owner}.)"
        )
    # A few old vocabularies and encoders have hub names without an owner, such as gpt2. No lemmatizer does.
    if not rest and (kind == "models" or name.lower() in map(str.lower, _local_names(kind))):
        raise _not_found(name, kind, "")


def _not_found(name: str, kind: str, more: str) -> WordgrainError:
    local = _local_names(kind)
    advice = _near(name, [*local, *map(str, Path().iterdir())])
    return WordgrainError(
        f"{name}: not a path or one of the {kind} at hand ({', '.join(local)}){more}{'; ' * bool(advice)}{advice}"
    )


def find_local(source: PathLike, kind: str, revision: str | None) -> Path | None:
    """Look for a bundled name, an installed name and then a path. None means a hub name. `kind` names the folders."""
    if not isinstance(source, str | os.PathLike):
        raise WordgrainError(f"{shown(source)} is not a name or a path")
    places = [
        root / kind / source for root in (BUNDLED, home()) if isinstance(source, str) and _PLAIN_NAME.fullmatch(source)
    ]
    found = next((place for place in [*places, source] if str(place) and os.path.exists(place)), None)  # noqa: PTH110
    if found is None and not isinstance(source, str):
        raise WordgrainError(f"{source}: no such file or folder; check the path")
    if found is None:
        refuse_local_name(str(source), kind)
    elif revision is not None:
        raise WordgrainError(f"{source}: a revision is for a hub name, and this is on your machine; leave it out")
    return None if found is None else Path(found)


def _reason(error: Exception) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return "keeps it behind a gate; accept its terms on its page there, and log in with: hf auth login"
    if isinstance(error, errors.RevisionNotFoundError):
        return "has no such revision of it"
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.RepositoryNotFoundError) or status == _UNAUTHORIZED:
        return "has no such repository, or it is private; then log in with: hf auth login"
    return f"says: {' '.join(str(error).split())[:300]}"


def download_first(name: str, kind: str, files: Sequence[str], revision: str | None) -> Path:
    """The first of these files that a hub repository has."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    reason = f"has none of {', '.join(files)}"
    for file in files:
        try:
            return Path(hf_hub_download(name, file, revision=revision))
        except errors.RemoteEntryNotFoundError:
            continue
        except errors.LocalEntryNotFoundError:
            # Going on to the next file is right only if this one is known to be absent.
            if try_to_load_from_cache(name, file, revision=revision) is None:
                reason = "cannot be reached or does not have it"
                break
        except Exception as error:  # The hub's client raises its HTTP library's errors too.
            reason = _reason(error)
            break
    raise _not_found(name, kind, f", and the hub {reason}")


def download_beside(name: str, found: Path, files: Sequence[str]) -> list[str]:
    """Fetch those of these files that the commit of `found` has. Return the ones that cannot be asked for now."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    commit, unknown = found.parent.name, list[str]()
    for file in files:
        try:
            if try_to_load_from_cache(name, file, revision=commit) is None:
                if unknown:  # The hub has failed once, and each further try might wait as long.
                    unknown.append(file)
                else:
                    hf_hub_download(name, file, revision=commit)
        except errors.RemoteEntryNotFoundError:
            continue
        except Exception:
            unknown.append(file)
    return unknown


def download_matching(name: str, kind: str, found: Path, patterns: Sequence[str]) -> None:
    """Fetch the files of the commit of `found` that match these patterns."""
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(name, revision=found.parent.name, allow_patterns=list(patterns))
    except Exception as error:
        raise _not_found(name, kind, f", and the hub {_reason(error)}") from error
