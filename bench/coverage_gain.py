"""How many more lines of a real project a campaign runs than the same command does alone."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from measure import SINGLE_CALLS, SYSFAULT, figure, heading, seconds

MODULE = "go.etcd.io/bbolt"
VERSION = "v1.3.11"
COMMAND = ["./bbolt", "compact", "-o", "new.db", "old.db"]


def quietly(*argv: str) -> None:
    subprocess.run(argv, check=True, capture_output=True)


def build(directory: str) -> None:
    """In the module's own directory, since Go instruments only the main module."""
    download = ["go", "mod", "download", "-json", f"{MODULE}@{VERSION}"]
    source = json.loads(subprocess.check_output(download))["Dir"]
    quietly("go", "build", "-C", source, "-cover", "-o", f"{directory}/bbolt", "./cmd/bbolt")


def lines(directories: list[Path]) -> tuple[set[tuple[str, int]], set[tuple[str, int]]]:
    """The lines that Go's blocks span: of all blocks, and of those that ran."""
    inputs = ",".join(map(str, directories))
    quietly("go", "tool", "covdata", "textfmt", f"-i={inputs}", "-o=profile.txt")
    every: set[tuple[str, int]] = set()
    covered: set[tuple[str, int]] = set()
    for row in Path("profile.txt").read_text().splitlines()[1:]:
        place, _, count = row.split()
        name, span = place.split(":")
        first, last = (int(end.split(".")[0]) for end in span.split(","))
        block = {(name, line) for line in range(first, last + 1)}
        every |= block
        covered |= block if int(count) else set()
    return every, covered


def main() -> None:
    heading(f"Coverage of bbolt {VERSION}: {' '.join(COMMAND[1:])}")
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        os.environ["GOCOVERDIR"] = f"{name}/cover"
        Path("cover").mkdir()
        build(name)
        fill = ["-count=200", "-batch-size=100", "-read-mode=seq", "-path=old.db", "-work"]
        quietly("./bbolt", "bench", *fill)
        for file in Path("cover").iterdir():
            file.unlink()
        campaign = [SYSFAULT, "campaign", "-o", "out", *SINGLE_CALLS, "--keep", "cover"]
        took = seconds([*campaign, "--", *COMMAND], allowed=(0, 1))
        kept = sorted(Path("out/kept").glob("*/cover"))
        every, golden = lines([Path("out/kept/golden/cover")])
        _, with_faults = lines(kept)
        figure("lines in all", len(every), "lines")
        figure("covered with no fault", len(golden), "lines")
        figure(f"covered with the campaign's {len(kept) - 1} trials", len(with_faults), "lines")
        figure("gain", 100 * (len(with_faults) / len(golden) - 1), "%")
        figure("the campaign", took, "s")


if __name__ == "__main__":
    main()
