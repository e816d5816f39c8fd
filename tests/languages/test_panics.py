"""Errors of the program itself that a runtime reports in the output."""

import subprocess
from pathlib import Path
from textwrap import dedent

import pytest
from helpers.campaign import campaign, write_errorload

PYTHON = ["/usr/bin/python3", "-S", "-E"]


def fail_opens(*names):
    """Options for a campaign with one trial for each file, which then cannot be opened."""
    for name in names:
        Path(name).write_text("text\n")
    rules = [{"rule": "inject=openat:error=EIO", "paths": [name], "id": name} for name in names]
    return [*write_errorload(rules=rules), "--engine=ptrace"]


def outcomes(source, cases, *command):
    """For each case, the effect and the marked line of its crash, or else its verdict."""
    lines = Path(source).read_text().splitlines()
    found = {}
    for trial in campaign(*fail_opens(*cases), "--", *command).trials:
        found[trial["name"]] = trial["verdict"]
        if trial["verdict"] == "crash":
            frame = next(frame for frame in trial["crash_stack"] if frame["origin"] == "own")
            assert Path(frame["file"]).name == source
            assert lines[frame["line"] - 1].endswith(f" {trial['name']}")
            found[trial["name"]] = trial["effect"].removeprefix("crashes with ")
    return found


def check(source, text, expected, *command, build=None):
    Path(source).write_text(dedent(text))
    if build:
        subprocess.run(build, check=True)
    assert outcomes(source, expected, *command) == expected


@pytest.mark.unsanitized
def test_python():
    program = """
        import threading, traceback
        def read(name):
            try:
                return open(name).read()
            except OSError:
                return None
        def in_thread():
            read("thread").split()  # thread
        def logs():
            try:
                read("logged").split()
            except AttributeError:
                traceback.print_exc()
        def always():
            [].pop()
        read("none").split()  # none
        open("plain")
        assert read("asserted")
        try:
            open("chained")
        except OSError as error:
            print(error.message)  # chained
        try:
            open("wrapped")
        except OSError as error:
            raise KeyError("wrapped") from error
        try:
            read("hidden").split()
        except AttributeError as error:
            raise RuntimeError("cannot read") from error
        try:
            read("top").split()
        except AttributeError:
            traceback.print_exc()
        logs()
        for function in in_thread, always:
            thread = threading.Thread(target=function)
            thread.start()
            thread.join()
    """
    expected = dict.fromkeys(["none", "chained", "thread"], "AttributeError")
    expected |= dict.fromkeys(["plain", "asserted", "wrapped", "hidden"], "error_exit")
    expected |= dict.fromkeys(["logged", "top"], "no_change")
    check("main.py", program, expected, *PYTHON, "main.py")


@pytest.mark.full
def test_python_errors_that_a_framework_catches():
    program = """
        import asyncio, json
        def read(name):
            try:
                return open(name).read()
            except OSError:
                return None
        async def forgotten():
            read("task").split()  # task
        async def member():
            read("group").split()  # group
        async def main():
            asyncio.create_task(forgotten())
            await asyncio.sleep(0)
            async with asyncio.TaskGroup() as group:
                group.create_task(member())
        asyncio.run(main())
        json.loads(read("library") and "1")  # library
    """
    expected = {"task": "AttributeError", "group": "AttributeError", "library": "TypeError"}
    check("main.py", program, expected, *PYTHON, "main.py")


@pytest.mark.full
def test_go():
    program = """
        package main
        import ("fmt"; "os")
        func read(name string) []byte { text, _ := os.ReadFile(name); return text }
        func recovers() {
            defer func() { fmt.Fprintln(os.Stderr, "panic:", recover()) }()
            _ = read("recovered")[0]
        }
        func main() {
            var info os.FileInfo
            if file, err := os.Open("nil"); err == nil { info, _ = file.Stat() }
            info.Size() // nil
            done := make(chan byte, 1)
            go func() { done <- read("index")[0] }() // index
            <-done
            if _, err := os.Open("passed"); err != nil { panic(err) }
            recovers()
            if len(read("deadlock")) == 0 { <-done }
        }
    """
    expected = {"nil": "a nil dereference", "index": "an index out of range", "deadlock": "hang"}
    expected |= {"passed": "error_exit", "recovered": "no_change"}
    check("main.go", program, expected, "./main", build=["go", "build", "main.go"])


@pytest.mark.full
@pytest.mark.parametrize("backtrace, strategy", [("0", "abort"), ("1", "unwind")])
def test_rust(backtrace, strategy, monkeypatch):
    program = """
        use std::fs::read;
        fn main() {
            let first = read("index").unwrap_or_default()[0]; // index
            read("none").unwrap_or_default().first().unwrap(); // none
            read("passed").unwrap();
            assert_eq!(read("asserted").unwrap_or_default().first(), Some(&first));
        }
    """
    monkeypatch.setenv("RUST_BACKTRACE", backtrace)
    expected = {"index": "an index out of range", "none": "unwrap() of None"}
    expected |= dict.fromkeys(
        ["passed", "asserted"], "aborted" if strategy == "abort" else "error_exit"
    )
    build = ["rustc", "-g", f"-Cpanic={strategy}", "main.rs"]
    check("main.rs", program, expected, "./main", build=build)


@pytest.mark.full
def test_node():
    program = """
        const fs = require('fs');
        function read(name) { try { return fs.readFileSync(name); } catch { return null; } }
        read('null').length; // null
        Buffer.from(read('argument')); // argument
        fs.readFileSync('plain');
        if (!read('thrown')) throw new TypeError('no settings');
        try { read('logged').length; } catch (error) { console.error(error); }
        fs.promises.readFile('promise').catch(() => missing); // promise
    """
    expected = {"null": "TypeError", "argument": "TypeError", "promise": "ReferenceError"}
    expected |= {"plain": "error_exit", "thrown": "error_exit", "logged": "no_change"}
    check("main.js", program, expected, "node", "main.js")


@pytest.mark.full
def test_java():
    program = """
        package shop;
        import java.io.*;
        import java.util.concurrent.*;
        public class Main {
            static InputStream open(String name) {
                try { return new FileInputStream(name); } catch (IOException e) { return null; }
            }
            public static void main(String[] args) throws Exception {
                open("null").read(); // null
                new FileInputStream("plain");
                try { open("logged").read(); } catch (RuntimeException e) { e.printStackTrace(); }
                FutureTask<Integer> task = new FutureTask<>(() -> open("task").read()); // task
                task.run();
                task.get();
            }
        }
    """
    expected = dict.fromkeys(["null", "task"], "NullPointerException")
    expected |= {"plain": "error_exit", "logged": "no_change"}
    build = ["javac", "-d", ".", "Main.java"]
    check("Main.java", program, expected, "java", "shop.Main", build=build)


GO_SERVER = """\
2024/01/02 03:04:05 http: panic serving 127.0.0.1:41234: runtime error: index out of range [0]
goroutine 7 [running]:
net/http.(*conn).serve.func1()
\t/usr/lib/go/src/net/http/server.go:1850 +0xbf
panic({0x6a1f40, 0xc00001a150})
\t/usr/lib/go/src/runtime/panic.go:890 +0x262
main.(*shop).order(...)
\t/src/shop.go:12
net/http.HandlerFunc.ServeHTTP(0x0?, {0x72a1c0?, 0xc0000e0000?}, 0x0?)
\t/usr/lib/go/src/net/http/server.go:2109 +0x2f
"""
OLD_RUST = "thread 'main' panicked at 'index out of bounds: the len is 0', src/shop.rs:12:5\n"
COLOURED = """\
Traceback (most recent call last):\r
  File \x1b[35m"/src/shop.py"\x1b[0m, line \x1b[35m12\x1b[0m, in \x1b[35m<module>\x1b[0m\r
\x1b[1;35mIndexError\x1b[0m: \x1b[35mno \udcff\0\x1b[0m\r
"""
NODE_SPEC = """\
\u2716 takes an order (0.72ms)
  TypeError [Error]: Cannot read properties of null (reading 'size')
      at async Object.order (file:///src/shop.js:12:17)
      at new Promise (<anonymous>)
      at node:internal/test_runner/test:1133:71
"""
ONLY_RUNTIME = """\
Exception in thread "main" java.lang.NullPointerException
\tat java.base/java.lang.System.initPhase2(System.java:2215)
"""


def test_reports_of_other_versions_and_settings():
    reports = {"go": GO_SERVER, "rs": OLD_RUST, "py": COLOURED, "js": NODE_SPEC}
    reports["runtime"] = ONLY_RUNTIME
    reports |= {f"{name}-cut": text[: len(text) // 5] for name, text in reports.items()}
    for name, text in reports.items():
        Path(f"{name}.txt").write_bytes(text.encode(errors="surrogateescape"))
    script = 'for name; do true < "$name" || { cat "$name.txt"; exit 1; }; done'
    trials = campaign(*fail_opens(*reports), "--", "sh", "-c", script, "sh", *reports).trials
    crashes = {t["name"]: t["crash_stack"][0] for t in trials if t["verdict"] != "error_exit"}
    assert {name: (Path(at["file"]).name, at["line"]) for name, at in crashes.items()} == {
        name: (f"shop.{name}", 12) for name in ("go", "rs", "py", "js")
    }
