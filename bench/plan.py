"""Whether the cost of a sample depends on how many trials it is drawn from."""

import json
import tempfile
from functools import partial
from pathlib import Path

from measure import SYSFAULT, figure, goal, heading, medians, seconds

SAMPLE = 10_000
CALLS = "read write openat close mmap newfstatat lseek ioctl fcntl futex".split()
VALUES = 20


def command(directory: Path, possible: int) -> list[str]:
    profile = directory / f"{possible}.json"
    calls = dict.fromkeys(CALLS, possible // (len(CALLS) * VALUES))
    profile.write_text(json.dumps({"format": "sysfault-profile", "version": 1, "calls": calls}))
    inputs = ["--faults", str(directory / "values"), "--profile", str(profile)]
    return [SYSFAULT, "plan", *inputs, "--sample", str(SAMPLE), "-o", str(directory / "plan.json")]


def megabytes(argv: list[str], directory: Path) -> float:
    """By GNU time, since the run is too short to watch."""
    seconds(["time", "--format", "%M", "--output", str(directory / "peak"), *argv])
    return int((directory / "peak").read_text()) / 1024


def main() -> None:
    heading(f"Planning a sample of {SAMPLE:,} trials")
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "values").mkdir()
        for call in CALLS:
            values = {"test_values": [2**bit for bit in range(VALUES)]}
            (directory / f"values/{call}.json").write_text(json.dumps(values))
        small, large = command(directory, 100_000), command(directory, 10_000_000)
        took = medians({"small": partial(seconds, small), "large": partial(seconds, large)}, 21)
        figure("of 100,000", took["small"] * 1000, "ms")
        figure("of 10 million", took["large"] * 1000, "ms")
        goal("10 million against 100,000", took["large"] / took["small"], "times", most=2)
        goal("resident, of 10 million", megabytes(large, directory), "MB", most=50)


if __name__ == "__main__":
    main()
