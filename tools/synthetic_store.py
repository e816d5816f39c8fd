"""Campaign directories with made-up trials, for the tests and benchmarks of reports."""

import contextlib
import functools
import json
import random
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]

SEVERITY = {
    "silent_corruption": 9,
    "data_loss": 8,
    "crash": 7,
    "no_recovery": 7,
    "hang": 5,
    "undiagnosed": 4,
    "degraded": 3,
    "silently_overridden": 2,
}
CALLS = "read write openat close mmap newfstatat lseek ioctl fcntl futex fsync rename".split()
ERRORS = "EIO ENOSPC EMFILE ENOMEM EINTR EAGAIN 417".split()
WEIGHTS = {"no_change": 70, "error_exit": 12, "not_triggered": 8, "handled": 5}


@functools.cache
def blank_store(sysfault: str) -> bytes:
    """From sysfault itself, so that its tables are defined in one place."""
    with tempfile.TemporaryDirectory() as directory:
        argv = [sysfault, "campaign", "-o", "out", "--kinds", "call", "--plan-only", "--", "true"]
        subprocess.run(argv, cwd=directory, check=True, capture_output=True)
        return Path(directory, "out/campaign.db").read_bytes()


def stack(*functions: str, offset: int = 0x1000) -> list[Record]:
    own = [
        {"module": "/bin/app", "offset": offset + i, "function": name, "file": "app.c", "line": 7}
        for i, name in enumerate(functions)
    ]
    return [{"module": "/lib/libc.so.6", "offset": 1, "function": "syscall"}, *own]


def fault(verdict: str, syscall: str = "read", action: str = "error=EIO", **more: Any) -> Record:
    rule = f"inject={syscall}:{action}:when={more.pop('when', 1)}"
    fired = int(verdict != "not_triggered")
    basics = {"verdict": verdict, "fired": fired, "syscall": syscall, "rule": rule}
    return basics | {"realism": "common", "effect": f"shows {verdict}"} | more


def mutant(verdict: str, option: str = "port", generator: str = "ConfErr", **more: Any) -> Record:
    basics = {"verdict": verdict, "fired": int(verdict != "not_applied"), "option": option}
    edit = {"mutant": "num_max", "generator": generator, "text": f"{option} 65536"}
    place = {"original": "80", "file": "app.conf", "line": 3, "new_output": []}
    passed = verdict in ("silently_accepted", "silently_overridden", "not_applied")
    return basics | edit | place | {"passed": passed, "named": verdict == "diagnosed"} | more


def random_faults(count: int, seed: int = 0) -> Iterator[Record]:
    """Hard on a page: values and log lines differ in every trial, and 1 in 25 is a finding."""
    draw = random.Random(seed)
    verdicts = WEIGHTS | dict.fromkeys(["silent_corruption", "crash", "hang", "degraded"], 1)
    for index in range(count):
        verdict = draw.choices(list(verdicts), list(verdicts.values()))[0]
        call, site = draw.choice(CALLS), draw.randrange(max(count // 2000, 1))
        value = draw.getrandbits(draw.randrange(1, 64))
        action = draw.choice([f"error={draw.choice(ERRORS)}", f"retval={value}"])
        said = f"{index}: <{call}> failed " + draw.randbytes(60).hex()
        record = fault(verdict, call, action, when=int(1.05 ** draw.randrange(120)), said=said)
        record |= {"name": f"{call}_{index}", "path": f"data/file{site}", "stdout": said * 4}
        yield record | ({"stack": stack(*["f"] * 11, "main")} if verdict in SEVERITY else {})


def trial_row(number: int, record: Record, sites: dict[tuple[str, str], int]) -> list[Any]:
    record = {"id": number} | record
    key = "option" if "option" in record else "syscall"
    site = sites.setdefault((key, record[key]), len(sites))
    verdict = record["verdict"]
    own = f"{verdict}-{site}-{record.get('path', '')}".encode(errors="replace").hex()
    finding = record.pop("finding", "f" + own) if verdict in SEVERITY else None
    streams = [record.pop(stream, "") for stream in ("stdout", "stderr")]
    rank = SEVERITY.get(verdict, 0)
    text = json.dumps(record, ensure_ascii=False)
    raw = [part.encode(errors="surrogateescape") for part in (text, *streams)]
    return [number, site, verdict, finding, rank, *raw]


def make_store(
    sysfault: str | Path,
    directory: str | Path,
    records: Iterable[Record],
    *,
    name: str = "app",
    untried: Iterable[tuple[Record, str | None]] = (),
    unfinished: int = 0,
    settings: Record | None = None,
) -> None:
    """A site for each call or option. `untried` are more sites, each with why it is omitted."""
    Path(directory).mkdir(parents=True)
    Path(directory, "campaign.db").write_bytes(blank_store(str(sysfault)))
    sites: dict[tuple[str, str], int] = {}
    with contextlib.closing(sqlite3.connect(Path(directory, "campaign.db"))) as db, db:
        for table in ("settings", "sites", "plan"):
            db.execute(f"DELETE FROM {table}")
        count = db.executemany(
            "INSERT INTO trials(id, site, verdict, finding, rank, confirmed, record, stdout,"
            " stderr) VALUES(?, ?, ?, ?, ?, 1, CAST(? AS TEXT), CAST(? AS TEXT),"
            " CAST(? AS TEXT))",
            (trial_row(number, record, sites) for number, record in enumerate(records, 1)),
        ).rowcount
        db.executemany(
            "INSERT INTO plan VALUES(?1, ?1, NULL, ?1, iif(?2, 4, 1), NULL, '{}')",
            ((number, number <= count) for number in range(1, count + unfinished + 1)),
        )
        rows = [*(({key: value}, None) for key, value in sites), *untried]
        db.executemany(
            "INSERT INTO sites VALUES(?, ?, ?)",
            ((number, omitted, json.dumps(site)) for number, (site, omitted) in enumerate(rows)),
        )
        campaign = {"name": name, "command": f"{name} --serve"}
        campaign |= {"kind": "misconf"} if any(key == "option" for key, _ in sites) else {}
        for key, value in ({"campaign": campaign} | (settings or {})).items():
            db.execute("INSERT INTO settings VALUES(?, ?)", (key, json.dumps(value)))
