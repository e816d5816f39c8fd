"""What the benchmarks share: interleaved medians, and a way to print them beside their goals."""

import os
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"
SYSFAULT = str(BUILD / "sysfault")
SINGLE_CALLS = ["--kinds", "call", "--depth", "1"]
IN_GUEST = "SYSFAULT_GUEST" in os.environ


def medians(trials: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Takes turns among the trials, so that a drift of the machine hits them all alike."""
    samples: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(rounds):
        for name, trial in trials.items():
            samples[name].append(trial())
    return {name: statistics.median(values) for name, values in samples.items()}


def seconds(argv: Sequence[str], allowed: Sequence[int] = (0,)) -> float:
    start = time.perf_counter()
    result = subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if result.returncode not in allowed:
        raise SystemExit(f"{argv[0]} exited with {result.returncode}: {result.stderr}")
    return time.perf_counter() - start


def peak_megabytes(argv: Sequence[str]) -> float:
    """The most memory that the process had resident, as last seen before it ended."""
    peak = 0.0
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM:"):
                    peak = int(line.split()[1]) / 1024
            time.sleep(0.02)
    return peak


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def heading(text: str) -> None:
    print(f"\n{text} ({'guest' if IN_GUEST else 'host'}, Linux {os.uname().release})", flush=True)


def figure(name: str, value: float, unit: str) -> None:
    print(f"  {name:<52}{value:>12,.2f} {unit}", flush=True)


def goal(name: str, value: float, unit: str, least: float = 0, most: float = 0) -> None:
    met = value >= least if least else value <= most
    bound = f"at least {least:g}" if least else f"at most {most:g}"
    figure(name, value, f"{unit}  (goal: {bound}; {'met' if met else 'MISSED'})")
