"""Locks that end with their process, even on SIGKILL."""

from pathlib import Path

from filelock import FileLock, Timeout

from layerwise.errors import UserError


def lock_on(file: Path) -> FileLock:
    # Open to every user, since a group may share a folder.
    return FileLock(file, mode=0o666, fallback_to_soft=False, preserve_lock_file=True)


def take(lock: FileLock, wait: bool = False) -> bool:
    """False if another process holds the lock. It lasts for as long as `lock` is kept."""
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        return False
    except OSError as error:
        raise UserError(
            f"Cannot lock {lock.lock_file} ({error}). Work in a folder that you may write to, on a "
            "file system with locks: on Lustre, that is the mount option `flock`."
        ) from error
    return True


def is_held(file: Path) -> bool:
    if not file.exists():
        return False
    free = take(lock := lock_on(file))
    lock.release()
    return not free
