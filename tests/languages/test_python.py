"""CPython's frames, compared with what the interpreter itself says of the same calls."""

import json
import os
import subprocess
import textwrap
from collections import defaultdict
from pathlib import Path

import pytest
from harness import ROOT, read_lines, sysfault
from helpers.campaign import campaign, only
from helpers.conda import conda_prefix

DEBIAN = "/usr/bin/python3"
PROGRAM = ROOT / "tests/programs/python_stacks.py"
PROBES = 52
# The newest patch release of each version, and the first of the later ones.
VERSIONS = "3.9 3.10 3.11 3.11.0 3.12 3.12.0 3.13 3.13.0 3.14 3.14.0 3.13t 3.14t".split()
TOUCH = "import os\ndef touch(label): os.access('/probe/' + label, 0)\n"


def conda_python(version):
    """As in 3.13, or 3.13t for the build without the GIL."""
    number = version.removesuffix("t")
    build = "=*t" if number != version else ""
    return conda_prefix(f"python{version}", f"python={number}{build}") / "bin/python"


def python_frames(stack):
    return [frame for frame in stack if frame.get("language") == "python"]


def trace_probes(*command, **options):
    """The stack of each call on /probe/LABEL, by label."""
    rule = ["-e", "inject=?access,faccessat:error=EACCES", "-P", "/probe"]
    result = sysfault("trace", "--json", *rule, "--", *command, **options)
    assert result.returncode == 0, result.stderr
    stacks = defaultdict(list)
    for event in map(json.loads, result.stdout.splitlines()):
        if event["type"] == "fault":
            stacks[event["path"].removeprefix("/probe/")].append(event["stack"])
    return stacks


def places(stack):
    return [(frame["file"], frame["function"], frame["line"]) for frame in python_frames(stack)]


def check_stacks(*python):
    stacks = trace_probes(*python, "-B", PROGRAM)
    expected = defaultdict(list)
    for label, frames in read_lines("probes.jsonl"):
        expected[label].append(
            [(f if f.startswith("<") else os.path.abspath(f), *rest) for f, *rest in frames]
        )
    assert len(expected) == PROBES
    offsets = {}
    for label, calls in expected.items():
        assert list(map(places, stacks[label])) == calls, label
        # The interpreter rewrites code that runs often, and that must not make new sites.
        offsets[label] = {tuple(f["offset"] for f in python_frames(s)) for s in stacks[label]}
        assert len(offsets[label]) == 1, label
    assert offsets["left"] != offsets["right"]
    origins = {Path(f["file"]).name: f["origin"] for f in python_frames(stacks["task"][0])}
    assert (origins["python_stacks.py"], origins["base_events.py"]) == ("own", "runtime")


def write(name, text):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text))
    return path


def test_stacks_are_the_interpreters_own():
    check_stacks(DEBIAN)


@pytest.mark.full
@pytest.mark.parametrize("version", VERSIONS)
def test_stacks_of_each_version(version):
    check_stacks(conda_python(version))


@pytest.mark.unsanitized
def test_each_caller_is_one_site_in_the_sandbox():
    """The sandbox has its own PID namespace."""
    script = """\
        import os, threading
        def touch(): os.access('/', 0)
        def often():
            for _ in range(100): touch()
        def twice(): touch(); touch()
        for target in often, twice:
            thread = threading.Thread(target=target); thread.start(); thread.join()
        os.wait() if os.fork() else touch()
    """
    result = sysfault("profile", "-j1", "-o", "p.json", "--", DEBIAN, write("main.py", script))
    assert result.returncode == 0, result.stderr
    callers = [
        (*frames[1][1:], site["calls"])
        for site in json.loads(Path("p.json").read_text())["sites"]
        if "access" in site["syscall"] and (frames := places(site["stack"]))
    ]
    assert sorted(callers) == [("<module>", 8, 1), ("often", 4, 100), *2 * [("twice", 5, 1)]]


@pytest.mark.unsanitized
def test_origins():
    subprocess.run([DEBIAN, "-m", "venv", "--without-pip", "env"], check=True)
    (packages,) = Path("env/lib").glob("python*/site-packages")
    write(packages / "installed.py", TOUCH)
    write(packages / "startup.pth", "import os; os.access('/probe/startup', 0)\n")
    write("env/bin/tool", "import runpy; runpy.run_path('bin/mine')")
    write("bin/mine", "exec('import installed; installed.touch(\"mine\")')")
    stacks = trace_probes("env/bin/python", "-B", "env/bin/tool")
    origins = {Path(f["file"]).name: f["origin"] for f in python_frames(stacks["mine"][0])}
    assert (
        origins.pop("<frozen runpy>", "runtime") == origins.pop("runpy.py", "runtime") == "runtime"
    )
    assert origins == {
        "installed.py": "library",
        "<string>": "own",
        "mine": "own",
        "tool": "library",
    }
    assert stacks["startup"]
    assert all(frame["origin"] != "own" for frame in stacks["startup"][0])


@pytest.mark.unsanitized
def test_an_import_ends_the_stack_unless_the_users_code_is_nearer():
    write("site-packages/theirs.py", "import os; os.access('/probe/theirs', 0)")
    write("lib/python3/mine.py", "import os; os.access('/probe/mine', 0)")
    main = write("main.py", "import sys; sys.path += sys.argv[1:]; import mine, theirs")
    stacks = trace_probes(DEBIAN, "-B", main, "site-packages", "lib/python3")
    assert places(stacks["mine"][0])[-1] == (str(main), "<module>", 1)
    assert [Path(file).name for file, _, _ in places(stacks["theirs"][0])] == [
        "theirs.py",
        "<frozen importlib._bootstrap>",
    ]


@pytest.mark.unsanitized
def test_deep_recursion_keeps_the_innermost_frames():
    script = TOUCH + "def down(n): down(n - 1) if n else touch('deep')\ndown(900)"
    (stack,) = trace_probes(DEBIAN, "-c", script)["deep"]
    assert places(stack) == [("<string>", "touch", 2)] + 255 * [("<string>", "down", 3)]


@pytest.mark.unsanitized
def test_code_without_a_line_table_has_no_line():
    script = TOUCH + "touch.__code__ = touch.__code__.replace(co_linetable=b'')\ntouch('bare')"
    (stack,) = trace_probes(DEBIAN, "-c", script)["bare"]
    frames = [(frame["function"], frame.get("line")) for frame in python_frames(stack)]
    assert frames == [("touch", None), ("<module>", 4)]


@pytest.mark.full
@pytest.mark.parametrize("version", ["3.12", "3.14"])
def test_subinterpreters(version):
    inner = TOUCH + "touch('inner')"
    module, run = (
        ("_interpreters", "exec") if version == "3.14" else ("_xxsubinterpreters", "run_string")
    )
    main = write("main.py", f"import {module} as i\nsub = i.create()\ni.{run}(sub, {inner!r})\n")
    (stack,) = trace_probes(conda_python(version), main)["inner"]
    inside = [("touch", 2), ("<module>", 3)] if version == "3.14" else []
    assert [place[1:] for place in places(stack)[:-1]] == inside
    assert places(stack)[-1] == (str(main), "<module>", 3)


@pytest.mark.full
@pytest.mark.parametrize("version", ["3.8", "3.15"])
def test_other_versions_have_native_frames_only(version):
    (stack,) = trace_probes(conda_python(version), "-c", TOUCH + "touch('other')")["other"]
    assert len(stack) > 5
    assert not python_frames(stack)
    outcome = campaign(
        "-j1", "--kinds", "call", *only("unlink", "EIO"), "--", conda_python(version), "-c", "pass"
    )
    assert f"CPython {version} is not supported (3.9 to 3.14 are)" in outcome.stdout
