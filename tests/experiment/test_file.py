"""Experiment files as people write them, and the errors for bad ones."""

import re
from pathlib import Path

import pytest
from harness import ROOT, refused, sysfault

GOOD = """\
format: sysfault-experiment
version: 1
targets:
  app: {container: never-looked-up}
  db: {unit: neither}
probes:
  - {name: orders, http: "http://127.0.0.1:1/orders", every: 200ms, within: 500ms}
  - {name: health, run: [./health.sh], every: 1s, abort_after: 3}
phases:
  - {name: before, for: 5s}
  - name: database down
    for: 10s
    faults: [{target: app, condition: "peer-down:peer=:5432"}]
    may_fail: [orders]
  - {name: after, for: 10s, recover_within: 3s}
"""
FAULT = 'condition: "peer-down:peer=:5432"'
IN_FAULT = "phases[1].faults[0]"
PAUSES = "pause: 3s}, {target: app, pause: true, after: 2s"


@pytest.mark.parametrize(
    ("old", "new", "line", "key", "words"),
    [
        ("version: 1", "version: 2", 2, "version", "2"),
        ("{container:", "{contaner:", 4, "targets.app", "container"),
        ("unit: neither", "unit: a, pid: 5", 5, "targets.db.pid", "exactly one of"),
        ("unit: neither", "label: '=x'", 5, "targets.db.label", "KEY"),
        ('"http://127.0.0.1:1/orders"', "localhost/x", 7, "probes[0].http", "http://127"),
        ('http: "http://127.0.0.1:1/orders"', "tcp: db", 7, "probes[0].tcp", "127.0.0.1:5432"),
        ('http: "http://127.0.0.1:1/orders",', "", 7, "probes[0]", "http, tcp and run"),
        ("within: 500ms", "within: 500", 7, "probes[0].within", "bare number is seconds"),
        ("within: 500ms", "within: 1m", 7, "probes[0].within", 'lengthen "every"'),
        ("within: 500ms", "status: 2000", 7, "probes[0].status", "599"),
        ("within: 500ms", "expect: '('", 7, "probes[0].expect", "parenthesis"),
        ("within: 500ms", "max_errors: 0.05", 7, "probes[0].max_errors", "5%"),
        ("within: 500ms", 'headers: {A: "b\\nc"}', 7, "probes[0].headers.A", "one line"),
        ("name: health", "name: orders", 8, "probes[1].name", "another name"),
        ("abort_after: 3", "status: 200", 8, "probes[1]", "status"),
        ("for: 5s", "for: soon", 10, "phases[0].for", "200ms, 5s"),
        ("for: 5s", "for: 0s", 10, "phases[0].for", "0s is less than"),
        (", for: 5s", "", 10, "phases[0].for", "missing"),
        ("for: 5s", "for: 100h", 6, "probes", "limit of 250000"),
        ("target: app", "target: ap", 13, f"{IN_FAULT}.target", "app"),
        ("target: app, ", "", 13, f"{IN_FAULT}.target", "missing"),
        ("peer-down", "peer-dwon", 13, f"{IN_FAULT}.condition", "peer-down"),
        (FAULT, "rule: 'read:error=EOI'", 13, f"{IN_FAULT}.rule", "EOI"),
        (FAULT, f"{FAULT}, path: /data", 13, f"{IN_FAULT}.path", "peer="),
        (FAULT, "condition: disk-full, path: data", 13, f"{IN_FAULT}.path", "absolute"),
        (FAULT, "condition: disk-full, paths: [/a, b]", 13, f"{IN_FAULT}.paths", "absolute"),
        (FAULT, f"{FAULT}, kill: true", 13, f"{IN_FAULT}.kill", "exactly one of"),
        (FAULT, f"{FAULT}, after: 8s, for: 3s", 13, f"{IN_FAULT}.for", "lengthen the phase"),
        (FAULT, "kill: STOP", 13, f"{IN_FAULT}.kill", "pause: true"),
        (FAULT, "kill: false", 13, f"{IN_FAULT}.kill", "TERM"),
        (FAULT, "kill: true, for: 1s", 13, f"{IN_FAULT}.for", "every"),
        (FAULT, "pause: false", 13, f"{IN_FAULT}.pause", "give true"),
        (FAULT, PAUSES, 13, "phases[1].faults[1].pause", "overlaps"),
        ("[orders]", "[order]", 14, "phases[1].may_fail", "orders"),
        ("may_fail", "may-fail", 14, "phases[1]", "may_fail"),
        ("recover_within: 3s", "recover_within: 10s", 15, "phases[2].recover_within", "longer"),
    ],
)
def test_a_bad_file_is_refused_with_line_key_and_remedy(old, new, line, key, words):
    assert GOOD.count(old) == 1
    Path("bad.yaml").write_text(GOOD.replace(old, new))
    message = refused("experiment", "-o", "out", "bad.yaml")
    assert re.search(rf"bad\.yaml: line {line}\b.*{re.escape(key)}", message)
    assert words in message and not Path("out").exists()


def test_an_unknown_target_is_refused_before_any_probe():
    text = GOOD.replace("container: never-looked-up", "cgroup: /no/such/one")
    Path("plan.yaml").write_text(re.sub(r"  db: .*\n", "", text))
    for options in (["-o", "out"], ["--dry-run"]):
        assert re.search(
            r"line 4\b.*targets.app.*no such", refused("experiment", *options, "plan.yaml")
        )
    assert not Path("out").exists()


CALM = """\
format: sysfault-experiment
version: 1
x-quick: &quick {every: 0.25, within: 30}

probes:
  - {name: 8080, tcp: "[::1]:8080", <<: *quick}
phases:
  - {name: no, for: 2, may_fail: 8080}
"""


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CALM,
        CALM.replace("\n", "\r\n"),
        CALM.replace("probes", "Probes").replace("for:", "FOR:").replace("tcp", "TCP"),
        "---\n# a comment\n" + CALM.replace("0.25", "250ms").replace("for: 2", "for: 2s"),
    ],
)
def test_a_file_as_people_save_it_means_the_same(text):
    Path("clean.yaml").write_text(CALM)
    Path("saved.yaml").write_bytes(text.encode())
    clean, saved = (sysfault("experiment", "--dry-run", f"{n}.yaml") for n in ("clean", "saved"))
    assert saved.returncode == 0 and saved.stdout == clean.stdout
    assert "8080: TCP [::1]:8080, every 250ms, within 30s" in clean.stdout


def test_the_manual_shows_the_file_that_is_tested():
    assert (ROOT / "docs/game-day.yaml").read_text() in (ROOT / "docs/experiments.md").read_text()
