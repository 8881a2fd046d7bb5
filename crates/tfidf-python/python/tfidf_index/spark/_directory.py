"""The directory of a Spark build, and how a new build atomically replaces the previous one.

`shards.json` lists the shards, and replacing it is the commit point. It first lists them where the
tasks wrote them. They are then renamed to `shard-NNNNN`, and a reader that finds a listed shard
missing uses that name. A failure at any step therefore leaves the previous build or the new one.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from tfidf_index._errors import InputError, NoIndexError, NotEmptyError
from tfidf_index._types import StrPath

_LISTING_NAME = "shards.json"
_STAGING_PATTERN = re.compile(r"_attempts-[0-9a-f]{32}")
_OWNED_PATTERN = re.compile(rf"shard-\d+|{_STAGING_PATTERN.pattern}")


def to_local_path(path: StrPath) -> Path:
    if re.match(r"\w{2,}:/", os.fspath(path)):
        raise InputError(f"{path} is a URL; give a path that the driver and every executor mount")
    return Path(path).absolute()


def _get_shard_path(root: Path, index: int) -> Path:
    return root / f"shard-{index:05}"


def shards(path: StrPath) -> list[Path]:
    """The paths of the shards that `build` wrote in a directory, for `Index.open_shards`."""
    root = to_local_path(path)
    try:
        listed = [root / name for name in json.loads((root / _LISTING_NAME).read_bytes())]
    except FileNotFoundError:
        message = f"{root} contains no finished Spark build (no {_LISTING_NAME}); check the path"
        raise NoIndexError(message) from None
    return [
        shard if shard.exists() else _get_shard_path(root, index)
        for index, shard in enumerate(listed)
    ]


def list_published_shards(root: Path) -> list[Path]:
    """Like `shards`, but empty if there is no build."""
    return shards(root) if (root / _LISTING_NAME).exists() else []


@contextlib.contextmanager
def create_staging(root: Path, overwrite: bool) -> Iterator[Path]:
    """A directory for task attempts. It is removed afterwards, unless the listing refers to it."""
    root.mkdir(parents=True, exist_ok=True)
    # The staging directory of a killed build does not count, and `publish` removes it.
    if not overwrite and any(not _STAGING_PATTERN.fullmatch(name) for name in os.listdir(root)):
        raise NotEmptyError(
            f"{root} is not empty; choose another directory, or pass overwrite=True"
        )
    staging = root / f"_attempts-{uuid.uuid4().hex}"
    staging.mkdir()
    try:
        # Executors may run as another user, so it gets the permissions of `root`.
        shutil.copymode(root, staging)
        yield staging
    finally:
        if not any(shard.is_relative_to(staging) for shard in list_published_shards(root)):
            shutil.rmtree(staging, ignore_errors=True)


def publish(root: Path, staging: Path, staged_shards: list[Path]) -> None:
    """Makes the shards under `staging` the build in `root`, and moves the previous build away."""
    for directory in {*(shard.parent for shard in staged_shards), staging}:
        _sync_directory(directory)
    _write_listing(root, staging, staged_shards)
    for entry in list(root.iterdir()):
        if _OWNED_PATTERN.fullmatch(entry.name) and entry != staging:
            entry.rename(staging / entry.name)
    _sync_directory(root)
    paths = [shard.rename(_get_shard_path(root, i)) for i, shard in enumerate(staged_shards)]
    _write_listing(root, staging, paths)


def _write_listing(root: Path, staging: Path, paths: list[Path]) -> None:
    temporary = staging / _LISTING_NAME
    with temporary.open("w") as file:
        json.dump([path.relative_to(root).as_posix() for path in paths], file)
        file.flush()
        os.fsync(file.fileno())
    _sync_directory(root)
    temporary.replace(root / _LISTING_NAME)
    _sync_directory(root)


def _sync_directory(directory: Path) -> None:
    if os.name != "posix":
        return
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot sync a directory.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)
