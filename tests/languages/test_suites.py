"""Test suites as workloads."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from harness import sysfault
from helpers.campaign import campaign, only, write_errorload

PYTEST = [sys.executable, "-m", "pytest"]
OPENS = ("openat", "EIO")

# In each project, `load` reports a failure, `first` panics, and `wait` hangs.
PYTHON = {
    "notes.py": """
        import threading
        def read(name):
            try:
                return open(name).read()
            except OSError:
                return None
        def load():
            return read("loaded")
        def first():
            return read("first")[0]
        def wait():
            if not read("awaited"):
                threading.Event().wait()
    """,
    "test_notes.py": """
        import notes
        def test_load():
            assert notes.load().strip() == open("expected").read().strip()
        class TestNotes:
            def test_first(self):
                assert notes.first() == "t"
        def test_wait():
            notes.wait()
    """,
}
GO = {
    "go.mod": "module notes\ngo 1.19\n",
    "notes.go": """
        package notes
        import ("os"; "time")
        func Load() ([]byte, error) { return os.ReadFile("loaded") }
        func First() byte { text, _ := os.ReadFile("first"); return text[0] }
        func Wait() { if _, err := os.ReadFile("awaited"); err != nil { time.Sleep(time.Hour) } }
    """,
    "notes_test.go": """
        package notes
        import ("os"; "testing")
        func TestLoad(t *testing.T) {
            text, _ := Load()
            if want, _ := os.ReadFile("expected"); text[0] != want[0] { t.Fail() }
        }
        func TestFirst(t *testing.T) { t.Run("letter", func(*testing.T) { First() }) }
        func TestWait(t *testing.T) { Wait() }
    """,
}
RUST = {
    "Cargo.toml": '[package]\nname = "notes"\nversion = "0.1.0"\nedition = "2018"\n',
    "src/lib.rs": """
        use std::fs::read;
        pub fn load() -> Vec<u8> { read("loaded").unwrap() }
        pub fn first() -> u8 { read("first").unwrap_or_default()[0] }
        pub fn wait() { while read("awaited").is_err() { std::thread::park() } }
        #[cfg(test)]
        mod tests {
            #[test]
            fn loads() { assert_eq!(super::load(), std::fs::read("expected").unwrap()) }
            #[test]
            fn has_first() { assert_eq!(super::first(), b't') }
        }
    """,
    "tests/waiting.rs": """
        #[test]
        fn waits() { std::fs::read("expected").unwrap(); notes::wait() }
    """,
}
NODE = {
    "notes.js": """
        const fs = require('fs');
        function read(name) { try { return fs.readFileSync(name); } catch { return null; } }
        exports.load = () => read('loaded');
        exports.first = () => read('first')[0];
        exports.wait = () => { if (!read('awaited')) for (;;); };
    """,
    "notes.test.js": """
        const test = require('node:test'), fs = require('fs'), notes = require('./notes');
        test('loads', () => { notes.load().equals(fs.readFileSync('expected')); });
        test('has a first letter', () => { notes.first(); });
        test('waits', () => {
            notes.wait();
        });
    """,
}


@pytest.fixture(autouse=True)
def plain_pytest(monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


def write(project):
    data = dict.fromkeys(["loaded", "first", "awaited", "expected"], "text\n")
    for name, text in (project | data).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(dedent(text))


def outcomes(result):
    return {
        (Path(trial["path"]).name, trial["verdict"], trial.get("test")) for trial in result.trials
    }


def check(command, crashed, hung, source, failed="error_exit"):
    result = campaign(*only(*OPENS), "--", *command, timeout=600)
    assert outcomes(result) == {
        ("loaded", failed, None),
        ("first", "crash", crashed),
        ("awaited", "hang", hung),
    }
    crash = next(finding for finding in result.findings if finding["verdict"] == "crash")
    assert Path(crash["location"]["file"]).name == source
    assert f'the test "{crashed}" crashes with' in result.stdout


@pytest.mark.unsanitized
def test_pytest_gets_faults_only_in_the_code_under_test():
    write(PYTHON)
    result = campaign(*only(*OPENS), "--", *PYTEST, "-k", "not wait")
    assert outcomes(result) == {
        ("loaded", "error_exit", None),
        ("first", "crash", "TestNotes.test_first"),
    }
    assert "is a test suite" in result.stdout


@pytest.mark.full
@pytest.mark.parametrize("style", ["long", "short", "native", "line", "no"])
def test_pytest_styles(style):
    write(PYTHON)
    rules = [{"rule": "inject=openat:error=EIO", "paths": [name]} for name in ("first", "loaded")]
    result = campaign(*write_errorload(rules=rules), "--", *PYTEST, f"--tb={style}", "--color=yes")
    if style == "no":
        assert not result.findings
        assert "--tb=short" in result.stdout
    else:
        [finding] = result.findings
        assert (finding["verdict"], finding["location"]["line"]) == ("crash", 11)
        assert finding["test"].endswith("test_first")


@pytest.mark.full
def test_a_suite_behind_a_script_is_judged_alike_when_replayed():
    write(PYTHON | {"check.sh": f"{' '.join(PYTEST)} || true\n"})
    check(["sh", "check.sh"], "TestNotes.test_first", "test_wait", "notes.py", "no_change")
    trials = sysfault("report", "out", "--format=jsonl").stdout.splitlines()
    failed = next(t for t in map(json.loads, trials) if t["path"] == "loaded")
    assert sysfault("replay", "out", failed["id"]).returncode == 0


@pytest.mark.full
def test_other_kinds_of_fault_are_planned_only_if_named():
    saving = {
        "notes.py": "def save(name):\n    with open(name, 'w') as out:\n        out.write('new')\n",
        "test_notes.py": "import notes\ndef test_save():\n    notes.save('loaded')\n",
    }
    write(saving)
    result = campaign("--depth=1", "--", *PYTEST)
    assert {trial["fault_kind"] for trial in result.trials} == {"call"}
    assert not result.findings
    result = campaign("--kinds=condition,kill,power_cut", "--fresh", "--", *PYTEST)
    assert {trial["fault_kind"] for trial in result.trials} == {"condition", "kill", "power_cut"}
    assert not result.findings
    result = campaign("--kinds=kill", "--check=test -s loaded", "--fresh", "--", *PYTEST)
    assert [finding["verdict"] for finding in result.findings] == ["data_loss"]


@pytest.mark.full
def test_go_test_runs_although_its_result_is_cached():
    write(GO)
    subprocess.run(["go", "test", "./..."], check=True)
    check(["go", "test", "./...", "-timeout=2s"], "TestFirst/letter", "TestWait", "notes.go")


@pytest.mark.full
def test_go_binary():
    write(GO)
    subprocess.run(["go", "test", "-c"], check=True)
    check(["./notes.test", "-test.timeout=2s"], "TestFirst", "TestWait", "notes.go")


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
def test_cargo_compiles_in_the_sandbox_and_in_no_trial():
    write(RUST)
    command = ["cargo", "test", "--offline", "--lib", "--tests"]
    check(command, "tests::has_first", "waits", "lib.rs")
    assert not Path("target").exists()
    assert b"Compiling notes" not in Path("out/campaign.db").read_bytes()
    assert b"Running unittests" in Path("out/campaign.db").read_bytes()


@pytest.mark.full
def test_node():
    write(NODE)
    check(["node", "--test"], "has a first letter", "waits", "notes.js")
