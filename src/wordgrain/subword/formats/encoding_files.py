"""The rank files of tiktoken's encodings: from that library's cache, from our own, or else downloaded."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from wordgrain.cache import home
from wordgrain.io.writing import write_bytes

_HOST = "https://openaipublic.blob.core.windows.net"
_P50K = "p50k_base", "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069"
_O200K = "o200k_base", "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
# By an encoding's name: that of its file, and the file's SHA-256.
ENCODING_FILES = {
    "r50k_base": ("r50k_base", "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930"),
    "p50k_base": _P50K,
    "p50k_edit": _P50K,
    "cl100k_base": ("cl100k_base", "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"),
    "o200k_base": _O200K,
    "o200k_harmony": _O200K,
}


def _in_tiktokens_cache(address: str) -> Path | None:
    """Where tiktoken keeps a download. An empty setting turns its cache off."""
    import tempfile

    usual = os.environ.get("DATA_GYM_CACHE_DIR", str(Path(tempfile.gettempdir(), "data-gym-cache")))
    folder = os.environ.get("TIKTOKEN_CACHE_DIR", usual)
    return Path(folder, hashlib.sha1(address.encode()).hexdigest()) if folder else None


def encoding_file(encoding: str) -> Path:
    """A file that has the right hash. tiktoken's cache is only read."""
    name, digest = ENCODING_FILES[encoding]
    remote, ours = f"encodings/{name}.tiktoken", home() / "downloads" / digest / f"{name}.tiktoken"

    def is_right(data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == digest

    for path in (ours, _in_tiktokens_cache(f"{_HOST}/{remote}")):
        with suppress(OSError):
            if path is not None and path.is_file() and is_right(path.read_bytes()):
                return path
    from wordgrain.io.downloads import fetch_checked

    write_bytes(ours, fetch_checked(_HOST, remote, is_right))
    return ours
