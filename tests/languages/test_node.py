"""JavaScript frames for Node's system calls."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, ROOT, sysfault
from helpers.campaign import campaign, only
from helpers.conda import conda_prefix

PROGRAMS = Path(__file__).parent / "node"
PRELOAD = ROOT / "user/language/node_preload.js"
VERSIONS = [
    pytest.param(None, id="installed"),
    *(pytest.param(major, marks=pytest.mark.full) for major in (18, 20, 22, 24, 26)),
]
pytestmark = pytest.mark.unsanitized


def node_of(major):
    return conda_prefix(f"node{major}", f"nodejs={major}") / "bin/node" if major else "node"


def profile(*command, flags=(), **options):
    result = sysfault("profile", "-o", "profile.json", *flags, "--", *command, **options)
    assert result.returncode == 0, result.stderr
    return json.loads(Path("profile.json").read_text())["sites"]


def script_frames(stack):
    return [frame for frame in stack if frame.get("language") == "javascript"]


def own_line(stack):
    return next((f["line"] for f in script_frames(stack) if f["origin"] == "own"), None)


def subject(site):
    path = site.get("first", {}).get("path", "")
    return "socket" if site.get("fd") == "socket" else Path(path).name


def plain_name(call):
    """Architectures differ in which form of a call they have."""
    return call if call == "openat" else re.sub(r"at2?$", "", call)


def marked_calls(source):
    for number, line in enumerate(source.splitlines(), 1):
        if mark := re.search(r"  // (\S+): (.*)", line):
            name, calls = mark.groups()
            yield from ((name, call, number) for call in calls.split())


def profile_calls(node):
    shutil.copy(PROGRAMS / "calls.cjs", ".")
    for name in "efjkl":
        Path(f"{name}.dat").write_text("data\n" * 30000)
    return profile(node, "calls.cjs")


@pytest.mark.parametrize("major", VERSIONS)
def test_each_call_has_the_line_that_asked_for_it(major):
    sites = profile_calls(node_of(major))
    expected = set(marked_calls(Path("calls.cjs").read_text()))
    found = {(subject(s), plain_name(s["syscall"]), own_line(s.get("stack", []))) for s in sites}
    assert len(expected) > 40
    assert expected <= found
    # a.dat is copied too, and the event loop has socket calls of its own.
    judged = {(name, call) for name, call, _ in expected if name not in ("a.dat", "socket")}
    assert {entry for entry in found if entry[:2] in judged} <= expected
    # The event loop keeps no frames of an earlier call. Only spawnSync waits in a loop of its own.
    waits = {line for _, call, line in found if call in ("epoll_wait", "epoll_pwait")}
    assert waits == {None, *(line for _, call, line in expected if call == "shutdown")}


@pytest.mark.full
def test_sites_are_the_same_in_every_run():
    def sites():
        found = (site for site in profile_calls("node") if subject(site).endswith(".dat"))
        return {(site["syscall"], site["site"]) for site in found if own_line(site["stack"])}

    first = sites()
    assert len(first) > 40
    assert all(sites() == first for _ in range(2))


@pytest.mark.parametrize("major", VERSIONS)
def test_the_preload_changes_nothing_that_a_program_prints(major):
    shutil.copy(PRELOAD, "preload.cjs")

    def output(*options):
        command = [node_of(major), "--pending-deprecation", *options, PROGRAMS / "unchanged.cjs"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
        return result.returncode, result.stdout, result.stderr

    plain = output()
    assert plain[0] == 0 and plain[1].count("ENOENT: ") == 4
    assert output("--require=./preload.cjs") == plain


@pytest.mark.full
@pytest.mark.parametrize("major", VERSIONS)
def test_modules_are_told_apart_by_origin(major):
    Path("node_modules/saver").mkdir(parents=True)
    Path("node_modules/saver/index.js").write_text(
        "const fs = require('fs/promises');\n"
        "exports.save = async name => { await fs.stat('.'); await fs.writeFile(name, 'x'); };\n"
    )
    Path("my app.mjs").write_text("import {save} from 'saver';\n\nawait save('saved');\n")
    sites = profile(node_of(major), "my app.mjs", flags=["--include=runtime"])
    (write,) = (s for s in sites if s["syscall"] == "write" and subject(s) == "saved")
    frames = script_frames(write["stack"])
    assert [frame["origin"] for frame in frames] == ["runtime", "library", "own"]
    assert (frames[-1]["file"], frames[-1]["line"]) == (str(Path("my app.mjs").resolve()), 3)
    loads = [site for site in sites if subject(site) in ("my app.mjs", "index.js")]
    assert loads
    assert all(f["origin"] == "runtime" for s in loads for f in script_frames(s["stack"]))
    preloads = [site for site in sites if subject(site) == ".sysfault-node.cjs"]
    assert {site.get("omitted") for site in preloads} == {"no_fault"}


@pytest.mark.full
def test_a_fault_on_the_pool_hits_only_its_own_caller():
    Path("app.js").write_text(
        "const fs = require('fs');\n"
        "fs.writeFile('checked', 'x', error => { if (error) throw error; });\n"
        "fs.writeFile('ignored', 'x', () => {});\n"
    )
    result = campaign(*only("write", "ENOSPC"), "--", "node", "app.js")
    verdicts = {own_line(t.get("stack", [])): t["verdict"] for t in result.trials}
    (finding,) = (finding for finding in result.findings if own_line(finding["stack"]))
    assert own_line(finding["stack"]) == 3
    assert verdicts[3] == finding["verdict"] == "silent_corruption"


@pytest.mark.full
def test_the_users_own_options_stay():
    Path("app.js").write_text("require('fs').writeFileSync(process.title, 'x');\n")
    sites = profile("node", "app.js", env={**os.environ, "NODE_OPTIONS": "--title=mine"})
    assert any(subject(s) == "mine" and own_line(s.get("stack", [])) == 1 for s in sites)


@pytest.mark.full
@pytest.mark.parametrize(
    "command",
    [
        lambda: ["env", "-u", "NODE_OPTIONS", "node"],
        lambda: [node_of(16)],
        lambda: [node_of(22), "--permission", "--allow-fs-read=.", "--allow-fs-write=*"],
    ],
    ids=["cleared", "old", "permission"],
)
def test_without_the_preload_the_frames_are_native(command):
    Path("app.js").write_text("require('fs').writeFileSync('result', 'x');\n")
    sites = profile(*command(), "app.js")
    (write,) = (s for s in sites if s["syscall"] == "write" and subject(s) == "result")
    assert write["stack"] and not script_frames(write["stack"])
    assert not write.get("omitted")


@pytest.mark.full
def test_a_source_map_that_node_uses_gives_the_line():
    # The one segment leads from the first line to the tenth of app.ts.
    source_map = {"version": 3, "sources": ["app.ts"], "names": [], "mappings": "AASA"}
    Path("app.js.map").write_text(json.dumps(source_map))
    Path("app.js").write_text(
        "require('fs').writeFileSync('result', 'x');\n//# sourceMappingURL=app.js.map\n"
    )
    sites = profile("node", "--enable-source-maps", "app.js")
    (write,) = (s for s in sites if s["syscall"] == "write" and subject(s) == "result")
    frame = script_frames(write["stack"])[-1]
    assert (frame["file"], frame["line"]) == (str(Path("app.ts").resolve()), 10)
