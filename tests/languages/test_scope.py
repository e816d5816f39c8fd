"""Which sites a campaign tries, in which order, and how it ranks what it finds there."""

import contextlib
import json
import os
import sqlite3
import subprocess
from pathlib import Path

import pytest
from harness import refused, sysfault, validate
from helpers.campaign import ONLY_CALLS, campaign, only, toy

PYTHON = ["/usr/bin/python3", "-S"]
SINGLE_CALLS = [ONLY_CALLS, "--depth=1"]
# One stack writes each argument's file, and ignores errors only for the names that start with "!".
EACH_FILE = r"""
#include <fcntl.h>
#include <unistd.h>
int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		if (write(creat(argv[i], 0644), "x", 1) != 1 && argv[i][0] != '!')
			return 1;
	return write(1, "saved\n", 6) < -1;
}
"""


def profile(*args):
    result = sysfault("profile", "-o", "profile.json", *args)
    assert result.returncode == 0, result.stderr
    document = json.loads(Path("profile.json").read_text())
    validate(document, "profile")
    return document["sites"]


def tried(sites):
    return [site for site in sites if "omitted" not in site]


def lines(site):
    frames = [frame for frame in site["stack"] if frame["origin"] == "own" and "language" in frame]
    return [(Path(frame["file"]).name, frame.get("line")) for frame in frames]


def opens(sites, name):
    return [
        site
        for site in sites
        if site["syscall"] == "openat" and site.get("first", {}).get("path", "").endswith(name)
    ]


def write_script(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    Path(path).chmod(0o755)


@pytest.fixture
def each_file():
    subprocess.run(["cc", "-g", "-xc", "-o", "each", "-"], input=EACH_FILE, text=True, check=True)
    return "./each"


def test_start_up_and_imports_are_tried_only_on_request():
    Path("helper.py").write_text("open('at_import', 'w').close()\n")
    Path("main.py").write_text("import json, helper\nopen('data', 'w').close()\n")
    sites = profile("--", *PYTHON, "main.py")
    assert {Path(site["first"]["path"]).name for site in tried(sites)} == {"at_import", "data"}
    assert sum(site.get("omitted") == "runtime" for site in sites) > 20
    everything = profile("--include=runtime", "--", *PYTHON, "main.py")
    assert opens(tried(everything), "main.py")
    assert not [site for site in everything if site.get("omitted") == "runtime"]


@pytest.mark.unsanitized
def test_callers_of_one_function_are_different_sites():
    Path("main.py").write_text(
        "def save(name):\n"
        "    with open(name, 'w') as file: file.write('x')\n"
        "def lenient():\n"
        "    try: save('same')\n"
        "    except OSError: pass\n"
        "save('first'); save('second'); save('third'); lenient(); save('last')\n"
    )
    [finding] = campaign(*only("openat", "EMFILE"), "--", *PYTHON, "main.py").findings
    own = [frame["function"] for frame in finding["stack"] if frame["origin"] == "own"]
    assert own == ["save", "lenient", "<module>"]


def test_a_flush_at_exit_belongs_to_the_line_that_opened_the_file():
    Path("main.py").write_text(
        "a = open('a', 'w')\nb = open('b', 'w')\na.write('x')\nb.write('y')\n"
    )
    writes = [s for s in tried(profile("--", *PYTHON, "main.py")) if s["syscall"] == "write"]
    assert sorted((Path(site["first"]["path"]).name, lines(site)) for site in writes) == [
        ("a", [("main.py", 1)]),
        ("b", [("main.py", 2)]),
    ]


def test_a_launcher_is_left_out_and_the_script_that_calls_it_is_not(tmp_path_factory):
    launcher = tmp_path_factory.mktemp("tools") / "shims/python"
    write_script(launcher, '#!/bin/bash\nv=$(cat version)\nexec /usr/bin/python3 -S "$@"\n')
    write_script("run", f"#!/bin/bash\ncat input\n{launcher} main.py\necho done\n")
    for name, text in {"version": "3", "input": "x", "main.py": "open('input')\n"}.items():
        Path(name).write_text(text)
    sites = profile("--", "./run")
    assert [site["omitted"] for site in opens(sites, "/version")] == ["launcher"]
    assert [lines(site) for site in opens(tried(sites), "/input")] == [
        [("run", 2)],
        [("main.py", 1), ("run", 3)],
    ]


def test_an_installed_script_that_starts_no_runtime_is_tried(tmp_path_factory):
    tool = tmp_path_factory.mktemp("tools") / "bin/tool"
    write_script(tool, "#!/bin/sh\nexec cat input\n")
    Path("input").write_text("x")
    assert opens(tried(profile("--", tool)), "/input")


def test_bash_has_the_lines_of_functions_and_sourced_files():
    Path("input").write_text("x")
    Path("more.sh").write_text("show() {\n\tcat input\n}\n")
    Path("main.sh").write_text(". ./more.sh\ncd /\ncd - >/dev/null\nshow\n( true\n  cat input )\n")
    assert [lines(site) for site in opens(tried(profile("--", "bash", "main.sh")), "/input")] == [
        [("more.sh", 2), ("main.sh", 4)],
        [("main.sh", 6)],
    ]


def test_another_shell_shows_the_command_that_was_running():
    for name in "ab":
        Path(name).write_text(name)
    Path("main.sh").write_text("cat a || exit\ncat b\nexit 0\n")
    [finding] = campaign(*SINGLE_CALLS, "-P", "b", "--", "dash", "main.sh").findings
    assert finding["location"] == {"file": os.path.abspath("main.sh"), "function": "cat b"}


def test_each_file_of_one_stack_is_tried(each_file):
    result = campaign(*SINGLE_CALLS, "--", each_file, *"a b c d !e f g h i".split())
    assert {finding["path"] for finding in result.findings} == {"!e", "standard output"}
    assert "-P " in result.stdout


def test_the_files_beyond_the_limit_are_reported(each_file):
    result = campaign(*SINGLE_CALLS, "--", each_file, *(f"f{i}" for i in range(20)))
    assert {f"f{i}" for i in range(16)} <= {trial.get("path") for trial in result.trials}
    assert "with more than 16 files" in result.stdout


def test_a_lost_message_ranks_below_a_lost_result(each_file):
    findings = campaign(*SINGLE_CALLS, "--", each_file, "!a").findings
    assert [finding["path"] for finding in findings][-2:] == ["!a", "standard output"]
    assert [finding.get("only_message", False) for finding in findings][-2:] == [False, True]


@pytest.mark.parametrize(
    "options", [["-P", "c"], ["-P", "[c]*"], ["--except=a", "--except=[bd]", "--except=/stdout"]]
)
def test_path_options_choose_the_files_of_every_kind_of_fault(each_file, options):
    result = campaign(*options, "--", each_file, *"abcd")
    on_files = [trial for trial in result.trials if "path" in trial]
    assert {trial["path"] for trial in on_files} == {"c"}
    assert {trial["fault_kind"] for trial in on_files} >= {"call", "condition", "kill"}
    assert all(trial["fired"] for trial in on_files)
    assert result.report["sites"]["filtered"]
    assert "a different" in refused("campaign", "-o", "out", "--", each_file, *"abcd")


def test_too_many_path_options_are_refused():
    options = [f"--except=f{i}" for i in range(13)]
    assert "12 times in all" in refused("campaign", "-o", "out", *options, "--", "true")


def test_a_server_is_first_faulted_in_its_workload():
    plan = sysfault("campaign", "-o", "out", *SINGLE_CALLS, "--plan-only", *toy())
    assert plan.returncode == 0, plan.stderr
    with contextlib.closing(sqlite3.connect("out/campaign.db")) as store:
        [(spec,)] = store.execute("SELECT spec FROM plan WHERE id = 1")
        [(site,)] = store.execute("SELECT site FROM sites WHERE id = ?", [json.loads(spec)["site"]])
    calls = [json.loads(site).get(key, {}) for key in ("first", "later")]
    [call] = [c for c in calls if f":when={c.get('number')}:" in spec]
    assert call["traits"]["in_service"]


@pytest.mark.full
def test_a_long_campaign_names_a_finding_once_before_its_report():
    Path("slow.py").write_text(
        "import os, time\ntime.sleep(1.5)\n"
        "try: os.write(os.open('data', os.O_WRONLY | os.O_CREAT), b'x')\nexcept OSError: pass\n"
    )
    result = campaign(*SINGLE_CALLS, *only("write", "EIO", "ENOSPC"), "--", *PYTHON, "slow.py")
    early = [line for line in result.stderr.splitlines() if "not confirmed yet" in line]
    assert len(early) == 1 and "silent_corruption at <module> (slow.py:3): " in early[0]


@pytest.mark.full
def test_a_slow_retry_is_not_named_as_a_hang():
    Path("patient.py").write_text(
        "import os, time\ndata = os.open('data', os.O_WRONLY | os.O_CREAT)\n"
        "try: os.write(data, b'x')\nexcept OSError: time.sleep(3); os.write(data, b'x')\n"
    )
    faults = only("write", "EIO", "ENOSPC", "EDQUOT", "EFBIG")
    result = campaign(*SINGLE_CALLS, "-j1", *faults, "--", *PYTHON, "patient.py")
    assert "hang" in {trial.get("first_verdict") for trial in result.trials}
    assert not result.findings and "not confirmed yet" not in result.stderr
