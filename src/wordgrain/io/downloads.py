"""Files of public repositories, pinned by commit and checked by hash."""

import hashlib
import http.client
import os
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path, PurePosixPath

import tenacity

from wordgrain.cache import home
from wordgrain.errors import WordgrainError
from wordgrain.io.writing import write_bytes

_HOST = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 60
_TRIES, _FIRST_PAUSE = 5, 0.5
_BUSY_STATUSES = (408, 429, 500, 502, 503, 504)
_LARGEST = 1 << 30


def blob_hash(data: bytes) -> str:
    """The hash by which git knows a file."""
    digest = hashlib.sha1(b"blob %d\0" % len(data))
    digest.update(data)
    return digest.hexdigest()


def _is_passing(error: BaseException) -> bool:
    """Whether the server was busy or the connection broke, so that another try may succeed."""
    if isinstance(error, urllib.error.HTTPError):
        return error.code in _BUSY_STATUSES
    return isinstance(error, ConnectionResetError | http.client.IncompleteRead)


def _pause(attempt: tenacity.RetryCallState) -> float:
    """As long as the server asks for, or else twice as long each time."""
    asked = getattr(attempt.outcome and attempt.outcome.exception(), "headers", {}).get("Retry-After", "")
    return min(int(asked), _TIMEOUT_SECONDS) if asked.isdecimal() else _FIRST_PAUSE * 2 ** (attempt.attempt_number - 1)


@tenacity.retry(
    retry=tenacity.retry_if_exception(_is_passing), stop=tenacity.stop_after_attempt(_TRIES), wait=_pause, reraise=True
)
def _get(address: str) -> bytes:
    with urllib.request.urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
        return response.read(_LARGEST)


def fetch_checked(host: str, path: str, is_right: Callable[[bytes], bool]) -> bytes:
    """WORDGRAIN_MIRROR, if it is set, stands in for the host."""
    address = f"{os.environ.get('WORDGRAIN_MIRROR', host).rstrip('/')}/{path}"
    try:
        data = _get(address)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise WordgrainError(f"cannot download {address} ({error}); check the network, or WORDGRAIN_MIRROR") from error
    if not is_right(data):
        raise WordgrainError(f"{address} came with the wrong hash, and was not kept; try again")
    return data


def fetch(repository: str, commit: str, path: str, blob: str) -> bytes:
    return fetch_checked(_HOST, f"{repository}/{commit}/{path}", lambda data: blob_hash(data) == blob)


def download(repository: str, commit: str, path: str, blob: str) -> Path:
    """Fetch a file unless a sound copy is kept already."""
    kept = home() / "downloads" / blob / PurePosixPath(path).name
    if not kept.is_file() or blob_hash(kept.read_bytes()) != blob:
        write_bytes(kept, fetch(repository, commit, path, blob))
    return kept
