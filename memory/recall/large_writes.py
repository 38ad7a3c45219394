"""Whoever makes a large write indexes it, and leaves a notice meanwhile, so that no other process does it too."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import UUID

from filelock import FileLock, Timeout

from causalops.lib import environment


@contextmanager
def notice_of_indexing(workspace_id: UUID, revision_before: int) -> Iterator[None]:
    notice = _notice(workspace_id)
    with _lock(notice):
        notice.write_text(str(revision_before))
        try:
            yield
        finally:
            notice.unlink()


def revision_before_indexing(workspace_id: UUID) -> int | None:
    """None unless a large write is being indexed just now."""
    notice = _notice(workspace_id)
    try:
        revision = int(notice.read_text())
        with _lock(notice).acquire(timeout=0):
            # Its writer was killed, or has only just finished.
            notice.unlink(missing_ok=True)
    except Timeout:
        return revision
    except (OSError, ValueError):
        pass
    return None


def wait_for_indexing(workspace_id: UUID) -> None:
    notice = _notice(workspace_id)
    if notice.exists():
        with _lock(notice):
            notice.unlink(missing_ok=True)


def _notice(workspace_id: UUID) -> Path:
    return environment.home() / "indexes" / f"{workspace_id}.indexing"


def _lock(notice: Path) -> FileLock:
    return FileLock(f"{notice}.lock")
