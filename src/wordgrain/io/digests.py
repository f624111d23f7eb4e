"""Short names for settings and for the content of files."""

import hashlib
import json
from pathlib import Path


def fingerprint(value: object) -> str:
    """A short name for anything that JSON can hold, to recognise work that was done before."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
