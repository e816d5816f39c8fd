"""An option that is given twice keeps both values, or is refused."""

import errno
import json
import re
from pathlib import Path

import pytest
from harness import refused, sysfault
from helpers.attach import RULE, Attached, Puppet, is_traced
from helpers.campaign import campaign

COMMANDS = re.findall(r"^    (\w+)  ", sysfault("--help").stdout.split("COMMANDS")[1], re.MULTILINE)
# Each of these adds to a list or to a set.
ACCUMULATE = """-e --inject --fault --condition --errorload --path --trace-path --except --pid
--attach --env --ignore --writable --include --kinds --check --keep --faults --mode --param
--generator --option --mutant --http --http-header"""
# By option, or by what --help calls its value. Any other option takes 1 and 2.
VALUES = {
    "E": ("auto", "ptrace"),
    "I/N": ("1/2", "2/2"),
    "--format": ("strace", "syscallm"),
    "--temperature": ("0", "1"),
    "--top-p": ("0", "1"),
}


def options_of(command):
    """The long name, the letter and the value's name of each option that takes a value."""
    page = sysfault(command, "--help").stdout
    table = re.search(r"^OPTIONS\n(.*?)(^\S|\Z)", page, re.MULTILINE | re.DOTALL)
    rows = re.findall(r"^    (?:(-\w),? ?)?(--[\w-]+)?[ \[]?=?(\S*)$", table[1], re.MULTILINE)
    assert len(rows) == len(re.findall(r"^    -", table[1], re.MULTILINE))
    return [(name or letter, letter, value) for letter, name, value in rows if value]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_second_value_is_refused_unless_it_is_added(command):
    page = " ".join(sysfault(command, "--help").stdout.split())
    options = options_of(command)
    single = [option for option in options if option[0] not in ACCUMULATE.split()]
    if command == "plan":
        single.append(("--faults", "", "PATH"))
    assert page.count("May be repeated") == len(options) - len(single)
    for name, letter, value in single:
        words = value.rstrip("]").split("|")
        choices = words[:2] if value.islower() and "|" in value else ("1", "2")
        one, two = VALUES.get(name, VALUES.get(value, choices))
        first = f"{letter}{one}" if letter and not value.endswith("]") else f"{name}={one}"
        again = f"{name}=" if name != letter else letter
        message = refused(command, first, again + two, "--help")
        assert f'{name} is given twice, as "{one}" and as "{two}"' in message
        assert sysfault(command, first, again + one, "--help").returncode == 0, name


def test_a_flag_may_be_repeated():
    assert sysfault("run", "-f", "--follow-forks", "-q", "--quiet", "true").returncode == 0


@pytest.mark.parametrize(
    "options",
    [
        "--param=a=1 --param=a=2",
        "--param=a=1 --param=a=null",
        "--seed=1 --param=seed=2",
        "--param=max_completion_tokens=5 --max-tokens=6",
    ],
)
def test_one_field_of_a_request_takes_one_value(options):
    assert "is given twice" in refused("gen", *options.split(), "--help")


def test_sets_are_joined():
    kinds = campaign("--kinds=kill", "--kinds=call", "--", "cp", "/etc/passwd", "copy").trials
    assert {trial["fault_kind"] for trial in kinds} == {"kill", "call"}


def write_seeded(seed):
    rules = ["inject=write:error=EIO:prob=0.5"]
    Path(f"{seed}.json").write_text(json.dumps({"version": 1, "seed": seed, "rules": rules}))
    return f"{seed}.json"


def test_a_run_has_one_seed():
    loads = ["--errorload", write_seeded(1), "--errorload", write_seeded(2)]
    assert "2.json has another seed" in refused("run", *loads, "true")
    assert sysfault("run", *loads, "--seed", 3, "true").returncode == 0


def test_each_file_of_a_campaign_keeps_its_seed():
    def fired(*seeds):
        loads = [word for seed in seeds for word in ("--faults", write_seeded(seed))]
        script = "for i in $(seq 200); do echo; done 2>&-; true"
        return [t["fired"] for t in campaign("--fresh", *loads, "--", "sh", "-c", script).trials]

    first, second = fired(1, 2)
    assert [first] == fired(1) != fired(2) == [second]


@pytest.mark.parametrize("spelling", ["--pid {} --pid {}", "-p {},{}"])
def test_every_pid_gets_the_faults_until_the_last_has_exited(engine, spelling):
    with Puppet() as first, Puppet() as second, Puppet() as other:
        pids = spelling.format(first.pid, second.pid).split()
        with Attached("--engine", engine, *pids, *RULE) as attached:
            assert "2 processes" in attached.said
            assert [each.ask() for each in (first, second, other)] == [-errno.EIO, -errno.EIO, 0]
            first.kill()
            first.wait()
            assert second.ask() == -errno.EIO
            second.kill()
            summary = attached.finish()[-1]
            assert (summary["fired"], summary["ended"]) == (3, "exited")


def test_one_bad_pid_leaves_the_others_alone():
    with Puppet() as puppet:
        message = refused("attach", "--pid", puppet.pid, "--pid", 1 << 22, *RULE)
        assert f"process {1 << 22}: there is no such process" in message
        assert not is_traced(puppet.pid)
