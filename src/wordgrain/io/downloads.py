"""Files of public repositories, pinned by commit and checked by hash."""

import hashlib
import http.client
import os
import urllib.request
from pathlib import Path, PurePosixPath

from wordgrain.cache import home
from wordgrain.errors import WordgrainError
from wordgrain.io.writing import write_bytes

_HOST = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 60
_LARGEST = 1 << 30


def blob_hash(data: bytes) -> str:
    """The hash by which git knows a file."""
    digest = hashlib.sha1(b"blob %d\0" % len(data))
    digest.update(data)
    return digest.hexdigest()


def fetch(repository: str, commit: str, path: str, blob: str) -> bytes:
    address = f"{os.environ.get('WORDGRAIN_MIRROR', _HOST).rstrip('/')}/{repository}/{commit}/{path}"
    try:
        with urllib.request.urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
            data = response.read(_LARGEST)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise WordgrainError(f"cannot download {address} ({error}); check the network, or WORDGRAIN_MIRROR") from error
    if blob_hash(data) != blob:
        raise WordgrainError(f"{address} came with the wrong hash, and was not kept; try again")
    return data


def download(repository: str, commit: str, path: str, blob: str) -> Path:
    """Fetch a file unless a sound copy is kept already."""
    kept = home() / "downloads" / blob / PurePosixPath(path).name
    if not kept.is_file() or blob_hash(kept.read_bytes()) != blob:
        write_bytes(kept, fetch(repository, commit, path, blob))
    return kept
