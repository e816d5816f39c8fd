"""Distinct findings of built-in, generated and random errorloads, for equal numbers of trials."""

import argparse
import json
import subprocess
from pathlib import Path

from measure import BUILD, SINGLE_CALLS, SYSFAULT
from model_server import GEN_OPTIONS, NoModelError, serve

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TARGETS = ("redis", "nginx", "python")
# Files, sockets and memory: few enough for a model that runs on one core.
CALLS = (
    "accept4,bind,close,epoll_ctl,epoll_wait,fdatasync,fsync,getdents64,listen,lseek,mmap,"
    "newfstatat,openat,read,recvfrom,rename,sendfile,socket,write,writev"
)


def sysfault(*args: object, env: dict[str, str] | None = None) -> str:
    """Status 1 only says that there are findings, or that some replies failed."""
    result = subprocess.run([SYSFAULT, *map(str, args)], capture_output=True, text=True, env=env)
    if result.returncode not in (0, 1):
        raise SystemExit(result.stderr)
    return result.stdout


def generate(values: Path) -> None:
    try:
        with serve(MODEL, values.with_name("server.log")) as env:
            options = ["--model", MODEL.partition("/")[2], "--syscalls", CALLS, *GEN_OPTIONS]
            print(sysfault("gen", "-o", values, *options, env=env))
    except NoModelError as reason:
        raise SystemExit(f"{reason}; or give the output of `sysfault gen` with --values") from None


def errorloads(
    directory: Path, target: str, values: Path, sample: list[str]
) -> dict[str, list[str]]:
    """The options of `sysfault campaign` for each row of the table."""
    profile = directory / "profile.json"
    if not profile.exists():
        sysfault("profile", "-o", profile, "--target", target)
    rows = {
        "built-in, at sites": sample,
        "offline errnos, at sites": ["--faults", str(directory.parent / "offline"), *sample],
        "model errnos, at sites": ["--faults", str(values / "error_code"), *sample],
    }
    for mode, noun in (("error_code", "errnos"), ("success", "return values")):
        for source, baseline in (("model", []), ("random", ["--random", "log"])):
            plan = directory / f"{source}-{mode}.json"
            inputs = ["--faults", values / mode, "--profile", profile]
            sysfault("plan", *inputs, *sample, *baseline, "-o", plan)
            rows[f"{source} {noun}, by invocation"] = ["--faults", str(plan)]
    return rows


def cell(store: Path, target: str, options: list[str], trials: int) -> str:
    sysfault("campaign", "-o", store, *SINGLE_CALLS, *options, "--target", target)
    report = json.loads(sysfault("report", store, "--format", "json"))
    fewer = "" if report["trials"] == trials else f" in {report['trials']} trials"
    lies = sum(finding["realism"] == "lie" for finding in report["findings"])
    missed = report["verdicts"].get("not_triggered", 0)
    return f"{len(report['findings']) - lies} + {lies}{fewer} ({missed})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=150, help="in each cell")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--values", type=Path, help="from `sysfault gen`, with any model")
    parser.add_argument("--directory", type=Path, default=BUILD / "errorloads", help="resumed")
    args = parser.parse_args()
    args.directory.mkdir(parents=True, exist_ok=True)
    values = args.values or args.directory / "values"
    if not args.values:
        generate(values)
    sysfault("gen", "--offline", "--syscalls", CALLS, "-o", args.directory / "offline")

    sample = ["--sample", str(args.trials), "--seed", str(args.seed)]
    table: dict[str, list[str]] = {}
    for target in TARGETS:
        directory = args.directory / f"{target}-{args.trials}-{args.seed}"
        directory.mkdir(exist_ok=True)
        for row, (name, options) in enumerate(
            errorloads(directory, target, values, sample).items()
        ):
            table.setdefault(name, []).append(
                cell(directory / str(row), target, options, args.trials)
            )
            print(f"{target}, {name}: {table[name][-1]}", flush=True)
    print(f"\nFindings + findings of lies in {args.trials} trials (trials that never fired)\n")
    print("| errorload |", " | ".join(TARGETS), "|\n|---" + "|---" * len(TARGETS) + "|")
    for name, cells in table.items():
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
