"""The frames of Go, Rust and C++ programs, and the names of modules."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import IN_GUEST, PATIENCE, read_lines, sysfault
from helpers.conda import conda_prefix

SOURCES = Path(__file__).parent / "compiled"
STRIPPED = "-ldflags=-s -w"
GO_VERSIONS = [f"1.{minor}" for minor in range(18, 27)]

unsanitized = pytest.mark.unsanitized
full = pytest.mark.full


def needs(compiler):
    if IN_GUEST:
        return pytest.mark.skip(reason="compiling takes minutes in the guest")
    return pytest.mark.skipif(not shutil.which(compiler), reason=f"{compiler} is not installed")


def build(*command, **options):
    subprocess.run(list(map(str, command)), check=True, timeout=5 * PATIENCE, **options)


def trace(*command, path="missing"):
    """What the command prints, and the stack of each of its opens of `path`."""
    rule = ["-e", "inject=openat:error=ENOENT", "-P", path]
    result = sysfault("trace", "--json", "-o", "trace", *rule, "--", *command)
    faults = [event for event in read_lines("trace") if event["type"] == "fault"]
    assert faults, result.stderr
    return result.stdout, [fault["stack"] for fault in faults if "stack" in fault]


def origins(stack):
    return {frame.get("function"): frame["origin"] for frame in stack}


def places(stack):
    return tuple((frame.get("function"), frame.get("line")) for frame in stack)


def outside_runtime(stack):
    return [frame for frame in stack if frame["origin"] != "runtime"]


def line_marked(path, mark):
    lines = path.read_text().splitlines()
    return next(i for i, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def go_build(*flags, go="go", verb="build", source=SOURCES / "shop"):
    program = Path("shop").absolute()
    environment = os.environ | {"CGO_ENABLED": str(int("-tags=with_c" in flags))}
    build(go, verb, "-buildvcs=false", "-o", program, *flags, cwd=source, env=environment)
    return program


def check_against_go(program):
    """Returns the distinct stacks, whose frames outside the runtime are those that Go prints."""
    output, stacks = trace(program)
    expected = {
        tuple(word for word in line.split()[1:] if not word.startswith("runtime."))
        for line in output.splitlines()
    }
    # Go's tracebacks leave out the wrapper that a `go` statement makes.
    found = {
        tuple(
            f"{function}:{line}"
            for function, line in places(outside_runtime(stack))
            if not function.startswith(("main.main.", "main.main·"))
        )
        for stack in stacks
    }
    assert len(expected) == 5
    assert found == expected
    whose = origins(frame for stack in stacks for frame in stack)
    assert whose["main.main"] == whose["shop/store.InlinedTwice"] == "own"
    assert whose["example.com/disk%2ev2.Open"] == "library"
    assert whose["os.OpenFile"] == whose["runtime.goexit"] == "runtime"
    assert {frame["language"] for stack in stacks for frame in stack} == {"go"}
    return set(map(places, stacks))


@needs("go")
def test_stripped_go_has_the_frames_of_the_whole_program():
    assert check_against_go(go_build(STRIPPED)) == check_against_go(go_build())


@full
@needs("go")
@pytest.mark.parametrize("version", GO_VERSIONS)
def test_go_versions(version):
    go = conda_prefix(f"go{version}", f"go-nocgo={version}") / "bin/go"
    assert check_against_go(go_build(STRIPPED, go=go)) == check_against_go(go_build(go=go))


@full
@needs("go")
def test_go_without_paths_or_fixed_addresses():
    check_against_go(go_build(STRIPPED, "-trimpath", "-buildmode=pie"))


@full
@needs("go")
@pytest.mark.parametrize("flags", [[], [STRIPPED], ["-buildmode=pie", STRIPPED]], ids=str)
def test_go_with_c(flags):
    program = go_build("-tags=with_c", *flags)
    check_against_go(program)
    [stack] = trace(program, path="missing-in-c")[1]
    in_go = [frame for frame in outside_runtime(stack) if frame.get("language") == "go"]
    assert places(in_go) == (("main.init.0", 9),)
    assert stack[-1]["function"] == "runtime.goexit"
    assert STRIPPED in flags or origins(stack)["open_in_c"] == "own"


@full
@needs("go")
@pytest.mark.parametrize("flags", [[], ["-trimpath"]], ids=str)
def test_vendored_go_is_a_library(flags):
    source = shutil.copytree(SOURCES / "shop", "source")
    build("go", "mod", "vendor", cwd=source)
    check_against_go(go_build(*flags, source=source))


@full
@needs("go")
def test_the_main_of_a_go_test_is_the_runtime():
    program = go_build("-c", "./store", verb="test")
    [stack] = trace(program)[1]
    assert origins(stack)["shop/store.TestLoad"] == "own"
    assert origins(stack)["testing.tRunner"] == "runtime"
    sysfault("trace", "--json", "-o", "trace", "-e", "inject=write:error=EIO", "--", program)
    last = [event["stack"] for event in read_lines("trace") if "stack" in event][-1]
    assert origins(last)["main.main"] == "runtime"


@needs("go")
@unsanitized
def test_an_unknown_go_table_leaves_native_frames():
    program = go_build()
    content = program.read_bytes()
    for known in b"\xf0", b"\xf1":
        content = content.replace(known + b"\xff\xff\xff\0\0", b"\xe0\xff\xff\xff\0\0")
    # Go refuses the table too, and writes a message.
    program.write_bytes(content)
    result = sysfault("trace", "--json", "-o", "trace", "-e", "inject=write:error=EIO", program)
    stacks = [event["stack"] for event in read_lines("trace") if "stack" in event]
    assert stacks, result.stderr
    assert not any("language" in frame for stack in stacks for frame in stack)
    assert any(name.startswith("runtime.") for name in origins(stacks[0]) if name)


def rust_stacks(*flags, as_test=False):
    library = SOURCES / "crates/registry/src/index/disk-io-1.0.0/src/lib.rs"
    rustc = ["rustc", "--edition=2021", "-O", *flags]
    build(*rustc, "--crate-type=rlib", "--crate-name=disk_io", library)
    rustc += ["--test"] * as_test
    build(*rustc, "--extern=disk_io=libdisk_io.rlib", SOURCES / "crates/shop.rs")
    return trace("./shop")[1]


DROP = "<shop::store::Shelf as core::ops::drop::Drop>::drop"


@needs("rustc")
@unsanitized
@pytest.mark.parametrize(
    "flags", [[], pytest.param(["-Csymbol-mangling-version=v0"], marks=full)], ids=str
)
def test_rust_has_inlined_frames(flags):
    stack = outside_runtime(rust_stacks("-g", *flags)[0])
    source = SOURCES / "crates/shop.rs"
    assert places(stack) == (
        ("disk_io::open", 3),
        ("shop::store::load", line_marked(source, "load")),
        (DROP, line_marked(source, "drop")),
        ("shop::main", line_marked(source, "main")),
    )
    assert [frame["origin"] for frame in stack] == ["library", "own", "own", "own"]
    assert stack[1]["offset"] == stack[2]["offset"]
    assert stack[3]["file"] == str(source)
    assert stack[3]["symbol"].startswith(("_ZN", "_R"))


@needs("rustc")
@unsanitized
def test_rust_without_debug_information_goes_by_symbols():
    in_main, in_thread = rust_stacks()
    expected = {"disk_io::open": "library", DROP: "own", "shop::main": "own"}
    assert origins(outside_runtime(in_main)) == expected
    assert any(frame["origin"] == "own" for frame in in_thread)


@full
@needs("rustc")
@pytest.mark.parametrize("flags", [[], ["-g"]], ids=str)
def test_the_runner_of_a_rust_test_is_the_runtime(flags):
    [stack] = rust_stacks(*flags, as_test=True)
    assert any(frame["origin"] == "own" for frame in stack)
    sysfault("trace", "--json", "-o", "trace", "-e", "inject=write:error=EIO:when=1", "./shop")
    [stack] = [event["stack"] for event in read_lines("trace") if "stack" in event]
    assert not outside_runtime(stack)


@unsanitized
@pytest.mark.parametrize(
    "compiler",
    [
        pytest.param("g++", marks=needs("g++")),
        pytest.param("clang++", marks=[needs("clang++"), full]),
    ],
)
def test_cpp_is_demangled_with_inlined_frames(compiler):
    source = SOURCES / "shop.cc"
    build(compiler, "-O2", "-g", "-U_FORTIFY_SOURCE", "-o", "shop", source)
    [stack] = trace("./shop", "missing")[1]
    own = [frame for frame in outside_runtime(stack) if "line" in frame]
    assert places(own) == (
        ("(anonymous namespace)::attempt", line_marked(source, "attempt")),
        ("shop::Shelf::operator()", line_marked(source, "call")),
        ("shop::load", line_marked(source, "load")),
        ("main", line_marked(source, "main")),
    )
    symbols = ["attempt", "operator()", "_ZN4shop4loadEPPci", None]
    assert [frame.get("symbol") for frame in own] == symbols
    assert origins(stack)["std::for_each<char**, shop::Shelf>"] == "runtime"


@needs("gcc")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the generated code is for x86-64")
def test_no_frame_is_named_after_what_was_mapped_before():
    source = SOURCES / "reloading.c"
    for name, padding in ("first", 16), ("second", 256):
        defines = [f"-DPLUGIN={name}", f"-DPADDING={padding}"]
        build("gcc", "-shared", "-fPIC", *defines, "-o", f"{name}.so", source)
    build("gcc", "-o", "reloading", source)
    Path("data").write_bytes(bytes(4096))
    _, generated, first, second = trace("./reloading")[1]
    assert generated[-1]["function"] == "open_missing"
    for stack, name in (first, "first"), (second, "second"):
        frame = outside_runtime(stack)[0]
        assert (Path(frame["module"]).name, frame["function"]) == (f"{name}.so", name)


@unsanitized
def test_a_program_has_the_name_by_which_it_was_run():
    shutil.copy("/bin/cat", "checker")
    Path("server").symlink_to("checker")
    rule = ["--engine=ptrace", "-e", "inject=openat:error=ENOENT", "-P", "missing"]
    shown = sysfault("trace", *rule, "--", "./server", "missing").stdout
    assert "server+0x" in shown
    assert "checker" not in shown
    [linked], [direct] = trace("./server", "missing")[1], trace("./checker", "missing")[1]
    assert [(f["module"], f["offset"]) for f in linked] == [
        (f["module"], f["offset"]) for f in direct
    ]
    assert not any("run_as" in frame for frame in direct)


@pytest.mark.skipif(
    not Path("/var/lib/dpkg/info/coreutils.list").exists(), reason="dpkg did not install cat"
)
def test_a_frame_without_a_name_has_its_debug_package():
    [stack] = trace("/bin/cat", "missing")[1]
    unnamed = [f for f in stack if f["module"].endswith("/cat") and "function" not in f]
    if not unnamed:
        pytest.skip("coreutils-dbgsym is installed")
    assert {frame["debug_package"] for frame in unnamed} == {"coreutils-dbgsym"}
    assert not any("debug_package" in frame for frame in stack if "function" in frame)
    shutil.copy("/bin/cat", "cat")
    [stack] = trace("./cat", "missing")[1]
    assert not any("debug_package" in f for f in stack if f["module"].endswith("/cat"))
