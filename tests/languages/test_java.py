"""Java's frames, compared with the traces of the VM's own exceptions."""

import json
import platform
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness import PATIENCE, read_lines, sysfault
from helpers.campaign import campaign, only
from helpers.conda import conda_prefix

pytestmark = [
    pytest.mark.skipif(not shutil.which("javac"), reason="no JDK is installed"),
    pytest.mark.skipif(platform.machine() != "x86_64", reason="Java is read only on x86-64"),
]

SOURCES = Path(__file__).parent / "java"
VERSIONS = [11, 17, 21, 22, 23, 24, 25]
FORWARDING = re.compile(r"^jdk\.internal\.reflect\.|\$Proxy")


def conda_java(version):
    return conda_prefix(f"openjdk{version}", f"openjdk={version}") / "bin/java"


def javac(directory, *sources):
    command = ["javac", "-J-XX:TieredStopAtLevel=1", "--release", "11", "-d", directory, *sources]
    subprocess.run(command, check=True, timeout=PATIENCE)


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    directory = tmp_path_factory.mktemp("classes")
    javac(directory, *SOURCES.glob("*.java"))
    return directory


def java_frames(stack):
    return [frame for frame in stack if frame.get("language") == "java"]


def trace(*command):
    """What the command prints, and the stack of each of its opens of the file "missing"."""
    rule = ["-e", "inject=openat:error=ENOENT", "-P", "missing"]
    result = sysfault("trace", "--engine=ptrace", "--json", "-o", "trace", *rule, "--", *command)
    assert result.returncode == 0, result.stderr
    faults = [event for event in read_lines("trace") if event["type"] == "fault"]
    return result.stdout + result.stderr, [fault["stack"] for fault in faults if "stack" in fault]


def check_against_exceptions(classes, java, *options):
    output, stacks = trace(java, *options, "-cp", classes, "Opens", 30)
    expected = [
        [frame for frame in line.split() if not FORWARDING.search(frame)]
        for line in output.splitlines()
        if "Opens.open:" in line
    ]
    # Offsets count here: a call must be one site whether or not its callers are compiled.
    distinct = {json.dumps(java_frames(stack)) for stack in stacks}
    found = [
        [f"{f['function']}:{Path(f['file']).name}:{f.get('line', 0)}" for f in json.loads(stack)]
        for stack in distinct
    ]
    assert len(found) >= 10
    assert sorted(map(tuple, found)) == sorted(set(map(tuple, expected)))


def test_frames_are_those_of_an_exception(classes):
    check_against_exceptions(classes, "java", "-Xbatch")


@pytest.mark.full
@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    "options",
    [
        "-Xint -XX:-UseCompressedOops",
        "-Xbatch",
        "-Xbatch -XX:-TieredCompilation -XX:CompileThreshold=100",
        "-Xcomp -XX:TieredStopAtLevel=1",
    ],
)
def test_each_version_and_compiler(classes, version, options):
    check_against_exceptions(classes, conda_java(version), *options.split())


@pytest.mark.full
def test_compact_object_headers(classes):
    check_against_exceptions(classes, conda_java(25), "-Xbatch", "-XX:+UseCompactObjectHeaders")


def pack(classes, name, *packages, manifest=""):
    with zipfile.ZipFile(name, "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", manifest)
        for package in packages:
            for file in (classes / package).iterdir():
                jar.write(file, file.relative_to(classes))


def origins(*command):
    [stack] = trace(*command)[1]
    return {frame["file"]: frame["origin"] for frame in java_frames(stack)}


def check_origins(classes, java):
    manifest = "Main-Class: com.acme.app.Main\nClass-Path: store.jar other.jar\n"
    pack(classes, "app.jar", "com/acme/app", manifest=manifest)
    pack(classes, "store.jar", "com/acme/store")
    pack(classes, "other.jar", "org/other")
    in_jars = {
        "java/io/FileInputStream.java": "runtime",
        "org/other/Files.java": "library",
        "com/acme/store/Store.java": "own",
        "com/acme/app/Main.java": "own",
    }
    assert origins(java, "-jar", "app.jar") == in_jars
    in_directory = {**in_jars, "org/other/Files.java": "own"}
    assert origins(java, "-cp", classes, "com.acme.app.Main") == in_directory


@pytest.mark.unsanitized
def test_another_project_in_a_jar_is_a_library(classes):
    check_origins(classes, "java")


@pytest.mark.full
@pytest.mark.parametrize("version", VERSIONS)
def test_origins_in_each_version(classes, version):
    check_origins(classes, conda_java(version))


@pytest.mark.full
def test_a_class_at_the_address_of_an_unloaded_one_has_its_own_name(classes):
    names = [f"Plugin{letter}" for letter in "ABCDEF"]
    for name in names:
        body = 'public static void run() { org.other.Files.open("missing"); }'
        Path(f"{name}.java").write_text(f"public class {name} {{ {body} }}")
    javac("plugins", "-cp", classes, *Path().glob("*.java"))
    stacks = trace("java", "-cp", classes, "Reloads", *names)[1]
    functions = [frame["function"] for stack in stacks for frame in java_frames(stack)]
    assert [name for name in functions if "Plugin" in name] == [f"{name}.run" for name in names]


@pytest.mark.full
def test_an_unknown_version_gives_native_frames():
    java = conda_java(8)
    shutil.copy(SOURCES / "Files.java", ".")
    main = 'public static void main(String[] a) { org.other.Files.open("missing"); }'
    Path("Old.java").write_text(f"class Old {{ {main} }}")
    subprocess.run([java.with_name("javac"), "-d", ".", "Old.java", "Files.java"], check=True)
    [stack] = trace(java, "Old")[1]
    assert not java_frames(stack)
    assert any(frame["module"].endswith("/libjava.so") for frame in stack)
    outcome = campaign("-j1", "--kinds", "call", *only("fsync", "EIO"), "--", java, "Old")
    assert "the frames of Java 8 cannot be read" in outcome.stdout
