"""Indexes on disk, as arrays that every process maps. The database is the truth: any of them can be lost."""

import hashlib
import logging
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID

import msgspec
import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from causalops import engine
from causalops.lib import environment
from causalops.workspaces import purge_count

logger = logging.getLogger(__name__)

FORMAT = 1

Arrays = Mapping[str, NDArray[Any]]
Value = TypeVar("Value")


class Manifest(msgspec.Struct):
    version: tuple[int, str]
    purges: int
    # What the arrays were made from, in their owner's terms.
    origin: dict[str, Any]
    # A file is named by its digest, so what has not changed is not written again, and stays shared.
    digests: dict[str, str]


class IndexFiles:
    def __init__(self, workspace_id: UUID, name: str) -> None:
        self._workspace_id, self._folder = workspace_id, _folder_of(workspace_id) / name
        self._manifest = self._folder / "manifest.json"

    def origin(self) -> dict[str, Any]:
        """Empty when there is nothing usable."""
        manifest = self._read_manifest()
        return manifest.origin if manifest else {}

    def load(self) -> tuple[dict[str, Any], Arrays] | None:
        manifest = self._read_manifest()
        if manifest is None:
            return None
        try:
            return manifest.origin, {name: self._mapped(digest) for name, digest in manifest.digests.items()}
        except (OSError, ValueError, EOFError) as error:
            logger.warning("The index in %s is damaged, and will be rebuilt: %s", self._folder, error)
            with suppress(OSError), _lock(self._workspace_id):
                if self._stored_manifest() == manifest:
                    shutil.rmtree(self._folder)
            return None

    def save(self, origin: dict[str, Any], arrays: Arrays, *, purges: int) -> None:
        """`purges` is the workspace's count from before the data was read."""
        try:
            with _lock(self._workspace_id):
                # A purge erases under this lock after it commits, so nothing older can be written after it.
                if purges == purge_count(self._workspace_id):
                    self._write(origin, arrays, purges)
        except OSError as error:
            logger.warning("The index could not be saved, so the next start will be slow: %s", error)

    def _write(self, origin: dict[str, Any], arrays: Arrays, purges: int) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        digests, partial = {name: _digest(array) for name, array in arrays.items()}, self._folder / "partial"
        for name, digest in digests.items():
            if not (self._folder / digest).exists():
                with partial.open("wb") as file:
                    np.save(file, arrays[name], allow_pickle=False)
                partial.replace(self._folder / digest)
        partial.write_bytes(msgspec.json.encode(Manifest((FORMAT, engine.VERSION), purges, origin, digests)))
        partial.replace(self._manifest)
        for unused in {path.name for path in self._folder.iterdir()} - {
            self._manifest.name,
            *digests.values(),
        }:
            (self._folder / unused).unlink()

    def _stored_manifest(self) -> Manifest | None:
        try:
            return msgspec.json.decode(self._manifest.read_bytes(), type=Manifest)
        except (OSError, msgspec.DecodeError):
            return None

    def _read_manifest(self) -> Manifest | None:
        if (manifest := self._stored_manifest()) is None:
            return None
        if manifest.purges != purge_count(self._workspace_id):
            # The purge ran on another machine.
            erase_indexes(self._workspace_id)
            return None
        return manifest if manifest.version == (FORMAT, engine.VERSION) else None

    def _mapped(self, digest: str) -> NDArray[Any]:
        array = np.asarray(np.load(self._folder / digest, mmap_mode="r"))
        if _digest(array) != digest:
            raise ValueError(f"{digest} has been changed")
        return array


def erase_indexes(workspace_id: UUID) -> None:
    with _lock(workspace_id):
        shutil.rmtree(_folder_of(workspace_id), ignore_errors=True)


def packed(value: object) -> NDArray[np.uint8]:
    """For what is no array, and small enough for each process to hold."""
    return np.frombuffer(msgspec.msgpack.encode(value), np.uint8)


def unpacked(array: NDArray[Any], kind: type[Value]) -> Value:
    return msgspec.msgpack.decode(array.data, type=kind)


def nested(groups: Mapping[Any, Arrays]) -> Arrays:
    return {f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()}


def unnested(arrays: Arrays) -> dict[str, Arrays]:
    groups: dict[str, dict[str, NDArray[Any]]] = {}
    for path, array in arrays.items():
        group, name = path.split("/", 1)
        groups.setdefault(group, {})[name] = array
    return dict(groups)


def _folder_of(workspace_id: UUID) -> Path:
    return environment.home() / "indexes" / str(workspace_id)


def _lock(workspace_id: UUID) -> FileLock:
    return FileLock(_folder_of(workspace_id).with_suffix(".lock"))


def _digest(array: NDArray[Any]) -> str:
    digest = hashlib.sha1(f"{array.dtype.str}{array.shape}".encode(), usedforsecurity=False)
    digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
