"""Records what a release of sysfault writes, for tests/compat.

    python3 tools/compat_fixtures.py SYSFAULT tests/compat/vN
    vmtest/run -- python3 tools/compat_fixtures.py SYSFAULT tests/compat/vN --ebpf

The first needs strace, and a C compiler that links statically. The second records the one campaign
that needs an eBPF hook.

Each campaign becomes NAME.sql, a dump of its database, and NAME.json, its arguments and reports.
The other commands' arguments and output go to commands.json, and the files they wrote to files/.
"""

import argparse
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The databases hold this name, so it is the same wherever they are recorded.
RECORDED_IN = Path("/tmp/sysfault-compat")

RULES = "campaign --target copier.json --faults copier-faults.json".split()
MUTANTS = "misconf --config app.conf --option size --generator Boundary -- ./app".split()
SITES = "campaign --faults values.json --sample 4 --seed 1 -- ./flawed crash".split()
FLAWS = "campaign --faults flaws.json -- ./flawed block".split()
SERVER = "campaign --target server.json --faults server-faults.json".split()
CEIT = "misconf --ceit scripts --sample 4".split()
SETTINGS = [
    *"misconf --target configured.json".split(),
    *"--mutant boundary_zero --mutant boundary_large --mutant path_nonexistent".split(),
]


@dataclass
class Campaign:
    name: str
    command: list[str]
    options: str = ""  # those that choose a part of the campaign
    every_format: bool = False


def shards(name: str, command: list[str]) -> list[Campaign]:
    return [
        Campaign(f"{name}-shard1", command, f"--plan-from {name} --shard 1/2"),
        Campaign(f"{name}-shard2", command, f"--plan-from {name} --shard 2/2"),
    ]


def unfinished(name: str, command: list[str]) -> list[Campaign]:
    return [
        Campaign(f"{name}-plan", command, f"--plan-from {name} --plan-only"),
        Campaign(f"{name}-budget", command, f"--plan-from {name} --budget 1ms", every_format=True),
        Campaign(f"{name}-killed", command, f"--plan-from {name}"),
    ]


CAMPAIGNS = [
    Campaign("flaws", FLAWS, every_format=True),
    Campaign("server", SERVER, every_format=True),
    Campaign("settings", SETTINGS, every_format=True),
    Campaign("ceit", CEIT, every_format=True),
    Campaign("sites", SITES, every_format=True),
    *shards("sites", SITES),
    Campaign("rules", RULES),
    *shards("rules", RULES),
    *unfinished("rules", RULES),
    Campaign("mutants", MUTANTS),
    *shards("mutants", MUTANTS),
    *unfinished("mutants", MUTANTS),
]
WITH_EBPF = Campaign("left-out", [*RULES, "--engine", "ebpf"], every_format=True)

# The manual pages are left out, since they differ among machines.
PLAN = "plan --profile profile.json --man-dir values --seed 1"
WRITERS = {
    "profile.json": "profile -o profile.json -- ./flawed crash",
    "planned.json": f"{PLAN} --faults values.json --sample 4 -o planned.json",
}
READERS = {
    "profile-and-values": f"{PLAN} --faults values.json --format strace -o -",
    "profile-and-syscallm-values": f"{PLAN} --faults values --format strace -o -",
    "planned-errorload": "run --list --errorload planned.json",
    "errorload": "run --list --errorload flaws.json",
    "option-list": "misconf --list --config app.conf --options options.json --generator ConfTest",
    "target": "misconf --list --target configured.json --generator ConfTest",
    "ceit": "misconf --list --ceit scripts",
}


def sysfault(*args: str, cwd: Path = RECORDED_IN) -> str:
    result = subprocess.run(
        ["sysfault", *args], cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if result.returncode not in (0, 1):
        sys.exit(f"sysfault {' '.join(args)}:\n{result.stderr}")
    return result.stdout


def set_up(binary: Path) -> None:
    shutil.copytree(ROOT / "tests/compat/inputs", RECORDED_IN, dirs_exist_ok=True)
    # Reports call the program by its bare name if PATH leads to it.
    (RECORDED_IN / "bin").mkdir()
    shutil.copy(binary, RECORDED_IN / "bin/sysfault")
    os.environ["PATH"] = f"{RECORDED_IN}/bin:{os.environ['PATH']}"


def build_programs() -> None:
    for program in ("flawed", "toy_server", "configured"):
        shutil.copy(ROOT / f"tests/programs/{program}.c", RECORDED_IN)
        flags = "-D_GNU_SOURCE -O2 -g -static -w".split()
        subprocess.run(["cc", *flags, "-o", program, f"{program}.c"], cwd=RECORDED_IN, check=True)
    (RECORDED_IN / "in").write_text("some text\n")


def kill_after_a_trial(args: list[str], directory: Path) -> None:
    report = ["sysfault", "report", str(directory), "--format", "jsonl"]
    with subprocess.Popen(["sysfault", *args], cwd=RECORDED_IN, stderr=subprocess.DEVNULL) as run:
        while run.poll() is None and not subprocess.run(report, capture_output=True).stdout:
            time.sleep(0.01)
        run.kill()
    if json.loads(sysfault("report", str(directory), "--format", "json"))["complete"]:
        sys.exit(f"{directory} was complete before it could be killed; try again")


def dump(database: Path, path: Path) -> None:
    """The sites are most of a database. Those of one plan are kept once, behind a `.read`."""
    with closing(sqlite3.connect(database)) as connection:
        lines = [
            f"PRAGMA {name} = {connection.execute(f'PRAGMA {name}').fetchone()[0]};\n"
            for name in ("application_id", "user_version")
        ]
        lines += [f"{statement}\n" for statement in connection.iterdump()]
    text = "".join(lines)
    sites = "".join(line for line in lines if line.startswith('INSERT INTO "sites"'))
    if len(sites) > 1000:
        shared = path.with_name(f"{path.stem.split('-')[0]}.sites.sql")
        if "-" not in path.stem:
            shared.write_text(sites)
        if shared.read_text() == sites:
            text = text.replace(sites, f".read {shared.name}\n")
    path.write_text(text)


def report(directory: Path, form: str) -> object:
    """SARIF's file names are relative to the current directory, so that is the root."""
    output = sysfault("report", str(directory), "--format", form, cwd=Path("/"))
    if form == "html":
        (output,) = re.findall(r'<script id="data"[^>]*>(.*?)</script>', output, re.DOTALL)
    if form == "jsonl":
        return [json.loads(line) for line in output.splitlines()]
    return json.loads(output) if form in ("json", "sarif", "known", "html") else output


def write_json(path: Path, members: dict[str, object]) -> None:
    """One line for each member."""
    lines = [
        f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}"
        for key, value in members.items()
    ]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record_campaign(campaign: Campaign, out: Path) -> None:
    name, command, options = campaign.name, campaign.command, campaign.options.split()
    directory = RECORDED_IN / name
    args = [command[0], "-o", name, "-j1", *options, *command[1:]]
    if name.endswith("-killed"):
        kill_after_a_trial(args, directory)
    else:
        sysfault(*args)
    dump(directory / "campaign.db", out / f"{name}.sql")
    forms = ["text", "json", "jsonl"]
    if campaign.every_format:
        forms += "csv junit sarif html known".split()
        forms.append("ceit" if command[0] == "misconf" else "syscallm")
    reports = {form: report(directory, form) for form in forms}
    write_json(out / f"{name}.json", {"command": command, "options": options, **reports})


def record_commands(out: Path) -> None:
    (out / "files").mkdir(exist_ok=True)
    for name, command in WRITERS.items():
        sysfault(*command.split())
        shutil.copyfile(RECORDED_IN / name, out / "files" / name)
    write_json(
        out / "commands.json",
        {
            name: {"command": command.split(), "output": sysfault(*command.split())}
            for name, command in READERS.items()
        },
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sysfault", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--ebpf", action="store_true")
    args = parser.parse_args()
    args.out.mkdir(exist_ok=True)
    RECORDED_IN.mkdir()
    try:
        set_up(args.sysfault)
        if args.ebpf:
            record_campaign(WITH_EBPF, args.out)
        else:
            build_programs()
            for campaign in CAMPAIGNS:
                record_campaign(campaign, args.out)
            record_commands(args.out)
    finally:
        shutil.rmtree(RECORDED_IN)


if __name__ == "__main__":
    main()
