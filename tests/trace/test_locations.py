"""The source lines that trace gives for the faults of a running target."""

import subprocess
from pathlib import Path

import pytest
from harness import validate, wait_until
from helpers.attach import Attached, Child, needs_root, of_type
from helpers.callers import build, container, place, place_of

pytestmark = needs_root

full = pytest.mark.full
STACK_COPIES = 64


def faults_of(*args):
    with Attached(*args, "--recovery", "1ms", command="trace") as trace:
        wait_until(lambda: trace.path.read_text().count('"type": "fault"') > 2)
        faults = of_type(trace.stop(), "fault")
    validate(faults[0], "trace")
    # While a slow machine names the first stack, eBPF may use up its copies.
    return faults[:STACK_COPIES]


def faults_in_container(command):
    with container([*command, "/app/saved"]) as name:
        return faults_of("--container", name, "--condition", "disk-broken", "-P", "/app/saved")


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("saver.go", "main.save"),
        pytest.param("saver.c", "save", marks=full),
        pytest.param("saver.rs", "saver::save", marks=full),
        pytest.param("Saver.java", "Saver.save", marks=full),
    ],
)
def test_the_line_comes_from_the_files_of_the_container(name, function):
    for fault in faults_in_container(build(name, "/app")):
        assert place_of(fault) == place(name, "SAVES")
        assert fault["location"]["function"] == function


@full
def test_separate_debug_information_is_found_in_the_container():
    command = build("saver.c", "/app")
    notes = subprocess.check_output(["readelf", "-n", "app/program"], text=True)
    build_id = notes.split("Build ID: ")[1].split()[0]
    debug = Path("debug/.build-id", build_id[:2], f"{build_id[2:]}.debug")
    debug.parent.mkdir(parents=True)
    subprocess.run(["objcopy", "--only-keep-debug", "app/program", debug], check=True)
    subprocess.run(["strip", "app/program"], check=True)
    if not Path("/usr/lib/debug").is_dir():
        pytest.skip("there is no /usr/lib/debug to mount on")
    with container([*command, "/app/saved"], f"{Path('debug').absolute()}:/usr/lib/debug") as name:
        faults = faults_of("--container", name, "--condition", "disk-broken", "-P", "/app/saved")
    assert place_of(faults[0]) == place("saver.c", "SAVES")


@full
def test_a_script_of_a_containers_virtual_environment_is_a_library():
    command = build("saver.py", "/app")
    Path("app/env/bin").mkdir(parents=True)
    Path("app/env/pyvenv.cfg").touch()
    Path("app/env/bin/serve").write_text("import runpy\nrunpy.run_path('/app/saver.py')\n")
    stack = faults_in_container([command[0], "/app/env/bin/serve"])[0]["stack"]
    origins = {frame["module"]: frame["origin"] for frame in stack}
    assert (origins["/app/saver.py"], origins["/app/env/bin/serve"]) == ("own", "library")


def test_python_functions_with_the_same_bytecode_keep_their_own_lines(engine):
    with Child([*build("saver.py"), "saved"]) as target:
        target.stdout.readline()
        rule = ["-e", "inject=write:error=ENOSPC", "-P", "saved"]
        faults = faults_of("--pid", target.pid, "--engine", engine, *rule)
    assert {place_of(fault) for fault in faults} == {
        place("saver.py", "SAVES"),
        place("saver.py", "NOTES"),
    }
    for fault in faults:
        assert fault["location"]["line"] in [frame.get("line") for frame in fault["stack"]]
