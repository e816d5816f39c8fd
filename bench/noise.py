"""Whether sound programs with noisy output get findings while every core is busy."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import BUILD, SYSFAULT, goal, heading

NOISY = str(BUILD / "tests/programs/noisy")
PROGRAMS = {
    "its elapsed time": [NOISY, "elapsed"],
    "a time with no unit or label": [NOISY, "ticks"],
    "a rate whose unit changes": [NOISY, "rate"],
    "lines from three threads": [NOISY, "threads"],
    "a file with the date in its name and a time in it": [NOISY, "report"],
}


def has_findings(command: list[str], directory: str) -> bool:
    argv = [SYSFAULT, "campaign", "--fresh", "-o", "out", "--", *command]
    result = subprocess.run(argv, cwd=directory, capture_output=True, text=True)
    if result.returncode not in (0, 1):
        raise SystemExit(result.stderr)
    if result.returncode:
        print(result.stdout, file=sys.stderr)
    return result.returncode == 1


def main() -> None:
    campaigns = int(sys.argv[1]) if sys.argv[1:] else 50
    spin = [sys.executable, "-c", "while True: pass"]
    load = [subprocess.Popen(spin) for _ in os.sched_getaffinity(0)]
    heading(f"Campaigns with a finding, of {campaigns}, beside {len(load)} busy loops")
    try:
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "in").write_text("a line\n" * 1000)
            for name, command in PROGRAMS.items():
                alarms = sum(has_findings(command, directory) for _ in range(campaigns))
                goal(name, alarms, "campaigns", most=0)
    finally:
        for process in load:
            process.kill()


if __name__ == "__main__":
    main()
