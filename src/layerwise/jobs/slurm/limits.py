"""What a cluster allows one job."""

import getpass
import math
import re
import subprocess
from dataclasses import dataclass
from functools import cache


def ask(*command: str) -> str | None:
    """A Slurm program's answer. None if it is missing or fails, as without a database."""
    try:
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=60
        ).stdout
    except OSError, subprocess.SubprocessError:
        return None


def minutes_in(limit: str) -> float:
    """Of `[days-][hours:]minutes:seconds`. Anything else, such as `infinite`, is no limit."""
    if not (parts := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit)):
        return math.inf
    days, hours, minutes = (int(part or 0) for part in parts.groups())
    return (24 * days + hours) * 60 + minutes


@dataclass(frozen=True)
class Queue:
    """Where a job is submitted. What is None, Slurm chooses."""

    partition: str | None = None
    account: str | None = None
    qos: str | None = None

    @property
    def options(self) -> list[str]:
        return [f"--{name}={value}" for name, value in vars(self).items() if value]


@dataclass(frozen=True)
class Limits:
    minutes: float = math.inf
    memory_mb: float = math.inf


@cache
def limits_of(queue: Queue) -> Limits:
    """The tightest of the partition's, the account's and their qualities of service."""
    listing = ask("scontrol", "--oneliner", "--all", "show", "partition") or ""
    known = [dict(re.findall(r"(\w+)=(\S*)", line)) for line in listing.splitlines()]
    wanted = (queue.partition or "").split(",")
    partitions = [
        each
        for each in known
        if (
            each.get("PartitionName") in wanted if queue.partition else each.get("Default") == "YES"
        )
    ]
    if not partitions:
        return Limits()
    names = [each["PartitionName"] for each in partitions]
    times = [each.get("MaxTime", "") for each in partitions]
    qualities = {queue.qos, *(each.get("QoS") for each in partitions)}
    own = [f"user={getpass.getuser()}", *([f"account={queue.account}"] if queue.account else [])]
    for partition, wall, default in _accounting(
        "assoc", *own, "format=partition,maxwall,defaultqos"
    ):
        if not partition or partition in names:
            times.append(wall)
            qualities.add(queue.qos or default or "normal")
    times += [wall for name, wall in _accounting("qos", "format=name,maxwall") if name in qualities]
    nodes = ask("sinfo", "--noheader", "--exact", "--format=%m", f"--partition={','.join(names)}")
    memories = [max(map(int, re.findall(r"\d+", nodes or "")), default=math.inf)]
    memories += [
        int(cap) for each in partitions if (cap := each.get("MaxMemPerNode", "")).isdigit()
    ]
    # Slurm gives a node that states no memory 1 MB, and then does not count memory.
    return Limits(
        min(map(minutes_in, times)), min((mb for mb in memories if mb > 1), default=math.inf)
    )


def _accounting(*query: str) -> list[list[str]]:
    table = ask("sacctmgr", "--noheader", "--parsable2", "show", *query) or ""
    return [line.split("|") for line in table.splitlines()]
