"""The cache of what takes a while to build: machine code, and the tables of vocabularies and models.

An *entry* is a set of named arrays and JSON values, in one file that is mapped and not parsed:

    4 bytes   a CRC-32 of the file's name and of all that follows
    4 bytes   the length of the header
    header    JSON: the values, and the type, shape and place of each array
    arrays    each on a cache line's boundary

Files are replaced and never changed, so processes can share them with no lock. One that fails its checksum is
built again. Where nothing can be written, everything is built on each run.
"""

import functools
import hashlib
import json
import mmap
import os
import re
import shutil
import struct
import time
import weakref
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from wordgrain import __version__
from wordgrain.errors import WordgrainError, shown

type Contents = dict[str, Any]

_DEFAULT_CEILING_MIB = 1024
_NUMBER = struct.Struct("<I")
_ALIGNMENT = 64
_SUFFIX = ".kept"
_SECONDS_A_MINUTE = 60
_SOURCES = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^ *from (wordgrain\.[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
# Release 0.1.0 kept a folder of Numba's files for each module.
_FIRST_RELEASE_FOLDERS = "kernels/*-" + "[0-9a-f]" * 16
# A mapping holds a file descriptor, so all users of one entry share it.
_MAPPED: weakref.WeakValueDictionary[tuple[Path, int, int], mmap.mmap] = weakref.WeakValueDictionary()


def home() -> Path:
    """The folder for the cache, and for downloads, checkpoints and installed models."""
    if named := os.environ.get("WORDGRAIN_HOME"):
        return Path(named)
    import platformdirs

    return Path(platformdirs.user_cache_dir("wordgrain"))


def folder() -> Path:
    return home() / "cache" / __version__


@functools.cache
def _read_module(module: str) -> tuple[bytes, list[str]]:
    """A module's source, and the names that its imports from this package might have as modules."""
    try:
        source = Path(_SOURCES, module.replace(".", "/") + ".py").read_bytes()
    except OSError:
        return b"", []
    imported = []
    for package, names in _IMPORT.findall(source):
        imported.append(package.decode())
        if not _read_module(package.decode())[0]:  # It is a folder, so the names are modules.
            imported += [f"{package.decode()}.{name}" for name in re.findall(r"\w+", names.decode())]
    return source, imported


@functools.cache
def source_digest(module: str) -> str:
    """A hash of a module's source and of all that it imports from this package, to put into a key."""
    digest, modules = hashlib.sha256(), [module]
    for name in modules:
        source, imported = _read_module(name)
        digest.update(source)
        modules += [other for other in dict.fromkeys(imported) if other not in modules]
    return digest.hexdigest()


def _path_of(name: str, key: object) -> Path:
    return folder() / f"{name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}{_SUFFIX}"


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


def _checksum(path: Path, *parts: Any) -> bytes:
    return _NUMBER.pack(functools.reduce(lambda crc, part: zlib.crc32(part, crc), [path.name.encode(), *parts], 0))


def _map_checked(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        identity = path, status.st_ino, status.st_ctime_ns
        if (data := _MAPPED.get(identity)) is None:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            if data[: _NUMBER.size] != _checksum(path, memoryview(data)[_NUMBER.size :]):
                raise ValueError("the entry is damaged")
            _MAPPED[identity] = data
    return data


def find(name: str, key: object) -> Contents | None:
    """An entry, with arrays that can only be read. It is None if the entry is missing or damaged."""
    path = _path_of(name, key)
    try:
        _mark_used(path)
        data = _map_checked(path)
    except OSError, ValueError:
        return None
    header_end = 2 * _NUMBER.size + _NUMBER.unpack_from(data, _NUMBER.size)[0]
    contents, layout = json.loads(data[2 * _NUMBER.size : header_end])
    for field, (dtype, shape, start) in layout.items():
        contents[field] = np.ndarray(shape, dtype, data, _aligned(header_end) + start)
    return contents


def _mark_used(path: Path) -> None:
    """Set the time of the last change to now, at most once a minute. The least recently used entries go first."""
    with suppress(OSError):
        if time.time() - path.stat().st_mtime > _SECONDS_A_MINUTE:
            os.utime(path)


def _serialized(contents: Contents) -> list[Any]:
    """The parts of an entry's file after its checksum."""
    values, layout, parts, size = {}, {}, [], 0
    for field, value in contents.items():
        if isinstance(value, np.ndarray):
            layout[field] = value.dtype.str, value.shape, size
            parts += [np.ascontiguousarray(value).reshape(-1).view(np.uint8), bytes(-value.nbytes % _ALIGNMENT)]
            size += _aligned(value.nbytes)
        else:
            values[field] = value
    header = json.dumps([values, layout]).encode()
    return [_NUMBER.pack(len(header)), header, bytes(-(2 * _NUMBER.size + len(header)) % _ALIGNMENT), *parts]


def keep(name: str, key: object, contents: Contents, *, is_private: bool = False) -> None:
    """Write an entry if that is possible. Only its owner can read a private one."""
    path, parts, ceiling = _path_of(name, key), _serialized(contents), _ceiling()
    draft = path.with_name(f".{os.urandom(8).hex()}{_SUFFIX}")
    if sum(map(len, parts)) > ceiling:
        return
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch(0o600 if is_private else 0o666)
            with draft.open("wb") as file:
                file.writelines([_checksum(path, *parts), *parts])
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        _prune(ceiling)


def kept(name: str, key: object, build: Callable[[], Contents], *, is_private: bool = False) -> Contents:
    """The entry with this name and key, built if need be. The key must cover all that `build` depends on."""
    if (contents := find(name, key)) is None:
        keep(name, key, contents := build(), is_private=is_private)
    return contents


def _ceiling() -> int:
    setting = os.environ.get("WORDGRAIN_CACHE_MIB") or str(_DEFAULT_CEILING_MIB)
    if not (setting.isascii() and setting.isdigit()):
        raise WordgrainError(f"WORDGRAIN_CACHE_MIB is {shown(setting)}; set it to a whole number of MiB")
    return int(setting) << 20


def _release(version: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", version)))


def _prune(ceiling: int) -> None:
    """Drop what older releases left, and then the least recently used entries until the others fit."""
    for outdated in home().glob(_FIRST_RELEASE_FOLDERS):
        shutil.rmtree(outdated, ignore_errors=True)
    entries = []
    for path in folder().parent.glob(f"*/*{_SUFFIX}"):
        with suppress(OSError):
            if _release(path.parent.name) < _release(__version__):
                path.unlink()
                path.parent.rmdir()  # This fails until the last entry is gone.
            else:
                entries.append((path.stat().st_mtime_ns, path.stat().st_size, path))
    size = 0
    for _, own_size, path in sorted(entries, reverse=True):
        if (size := size + own_size) > ceiling:
            with suppress(OSError):
                path.unlink()
