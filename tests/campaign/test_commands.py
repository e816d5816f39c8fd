"""Campaigns on a program whose flaws are known."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from harness import PATIENCE, PROGRAMS, refused, sysfault, validate
from helpers.campaign import (
    FLAWED,
    ONLY_CALLS,
    campaign,
    functions,
    only,
    write_errorload,
    write_input,
)


@pytest.fixture(autouse=True)
def input_file(in_scratch_directory):
    write_input()


def test_a_program_that_reports_every_fault_has_no_finding():
    done = campaign("--", FLAWED)
    assert done.findings == []
    assert {(trial["fault_kind"], trial["verdict"]) for trial in done.trials} == {
        ("call", "error_exit"),
        ("call", "no_change"),
        ("condition", "error_exit"),
        ("condition", "no_change"),
        ("kill", "no_change"),
        ("power_cut", "not_durable"),  # it never syncs its copy
    }
    assert done.stdout.endswith("no findings\n")
    rules = " ".join(trial["rule"] for trial in done.trials if trial["fault_kind"] == "call")
    for fault in ("read:error=EIO", "write:error=ENOSPC", "write:short=", "close:error=EIO:after"):
        assert fault in rules


def test_a_swallowed_error_is_one_finding_with_its_code_and_commands(engine):
    done = campaign("--engine", engine, ONLY_CALLS, "--", FLAWED, "read")
    (finding,) = done.findings
    assert (finding["verdict"], finding["syscall"]) == ("silent_corruption", "read")
    assert finding["summary"].startswith(
        'flawed gives a wrong result and exits 0 when read on "in"'
    )
    assert (finding["trials"], finding["confirmed"], finding["engine"]) == (2, True, engine)
    own = [frame for frame in finding["stack"] if frame.get("file", "").endswith("flawed.c")]
    assert functions(own) == ["load", "main"]
    source = Path(__file__).parent.parent / "programs/flawed.c"
    assert "read(fd" in source.read_text().splitlines()[own[0]["line"] - 1]
    assert finding["replay"] in done.stdout
    assert not Path("copy").exists()

    def shell(command):
        return subprocess.run(command, shell=True, capture_output=True, text=True, timeout=PATIENCE)

    replayed = shell(f"cd / && {finding['replay']}")
    assert (replayed.returncode, replayed.stdout.split(":")[0]) == (1, "silent_corruption")
    assert shell(finding["strace"]).stdout == finding["stdout"] == "0 bytes\n"
    by_rule = sysfault("run", "--engine", engine, "-e", finding["rule"], FLAWED, "read")
    assert by_rule.stdout == "0 bytes\n"


def test_a_site_is_failed_once_in_a_burst_and_from_then_on_while_that_differs():
    done = campaign(
        *only("read", "EIO"), "--", "sh", "-c", f"for i in 1 2 3 4 5 6 7; do {FLAWED}; done; true"
    )
    whens = [trial["rule"].split("when=")[1].split(":")[0] for trial in done.trials]
    assert whens == ["1", "1..3", "1+", "32", "32..34", "32+"]
    assert [trial["fired"] for trial in done.trials[:3]] == [1, 3, 7]
    alone = campaign(*only("read", "EIO"), "--", FLAWED, directory="alone")
    assert (len(alone.trials), alone.report["redundant"]) == (2, 4)


@pytest.mark.parametrize(
    ("calls", "fired", "realism"), [("write", 1, "lie"), ("pwrite64", 0, "common")]
)
def test_every_rule_of_a_trial_is_checked_for_a_lie_and_shown(calls, fired, realism):
    real, lie = "inject=read:error=EIO:when=3", f"inject={calls}:retval=1:when=1"
    done = campaign(*write_errorload(rules=[[real, lie]]), "--", FLAWED, "read")
    (finding,) = done.findings
    assert (finding["syscall"], finding["realism"]) == ("read", realism)
    assert ("lie" in finding) == (realism == "lie")
    assert finding["faults"] == [real, lie]
    assert [(hits["fired"], "lie" in hits) for hits in finding["hits"]] == [
        (1, False),
        (fired, True),
    ]
    assert real in done.stdout and lie in done.stdout


@pytest.mark.parametrize("size", [9000, 17 << 20])
def test_the_stored_output_has_the_real_start_and_end(size):
    script = f"echo start; head -c {size} /dev/zero | tr '\\0' x; echo end"
    load = write_errorload(rules=["inject=sync:error=EIO"])
    (trial,) = campaign(*load, "--", "sh", "-c", script).trials
    gap = f"\n[{size + 10 - 8192} bytes left out]\n"
    assert trial["stdout"] == "start\n" + "x" * 4090 + gap + "x" * 4092 + "end\n"
    assert "xend" in refused("campaign", "-o", "failing", "--", "sh", "-c", f"{script}; false")


@pytest.mark.parametrize("at_sites", [True, False])
def test_two_crashes_on_one_file_are_two_findings_on_each_engine(engine, at_sites):
    rules = [{"rule": f"inject=openat:error=EIO:when={n}", "paths": ["in"]} for n in (1, 2)]
    load = only("openat", "EIO") if at_sites else write_errorload(rules=rules)
    done = campaign("--engine", engine, *load, "--", FLAWED, "two_crashes")
    assert done.kinds == [("crash", "openat")] * 2
    assert sorted(finding["effect"] for finding in done.findings) == [
        "crashes with SIGBUS",
        "crashes with SIGSEGV",
    ]
    assert {finding["engine"] for finding in done.findings} == {engine}


def test_a_short_write_that_is_ignored_is_found():
    (finding,) = campaign(ONLY_CALLS, "--", FLAWED, "short").findings
    assert "write:short=" in finding["rule"]
    assert finding["evidence"].startswith("copy has")
    assert "strace" not in finding


def test_times_pids_and_random_bytes_make_no_finding():
    assert campaign("--", FLAWED, "noise").findings == []


def test_a_clock_that_ticks_only_after_the_golden_runs_makes_no_finding():
    delayed = write_errorload(rules=["inject=write:delay_enter=1.1s:when=1"])
    assert campaign(*delayed, "--timeout", "30", "--", "sh", "-c", "echo; date +%s").findings == []


def test_an_empty_key_file_is_still_a_finding():
    (finding,) = campaign(ONLY_CALLS, "--", FLAWED, "key").findings
    assert finding["evidence"] == "copy is empty, where the golden run has 790 bytes"


@pytest.mark.parametrize(("flaw", "role"), [("crash", "main"), ("child_crash", "child")])
def test_a_crash_has_its_own_stack(engine, flaw, role):
    (finding,) = campaign(
        "--engine", engine, *only("openat", "EMFILE", "EIO"), "--", FLAWED, flaw
    ).findings
    assert (finding["verdict"], finding["trials"]) == ("crash", 2)
    assert functions(finding["crash_stack"])[0].startswith("crash_here")
    assert (finding["deaths"][0]["role"], finding["deaths"][0]["signal"]) == (role, "SIGSEGV")


def test_an_abort_that_says_why_is_no_finding_and_a_mute_one_is():
    said = campaign(*only("openat", "EIO"), "--", FLAWED, "abort")
    assert "aborted" in said.verdicts
    assert said.findings == []
    assert campaign(*only("openat", "EIO"), "--", FLAWED, "mute_abort", directory="mute").kinds == [
        ("crash", "openat")
    ]


@pytest.mark.parametrize(("flaw", "state"), [("spin", "spinning"), ("block", "blocked")])
def test_a_hang_says_whether_it_is_blocked_or_spinning_and_where(flaw, state):
    (finding,) = campaign(*only("openat", "EIO"), "--timeout", "0.5", "--", FLAWED, flaw).findings
    assert (finding["verdict"], finding["hang"]) == ("hang", state)
    assert f"{flaw}_here" in functions(finding["hang_stack"])


@pytest.mark.parametrize("flaw", ["alarm", "poll", "receive"])
def test_a_wait_that_a_timer_will_end_is_no_hang(engine, flaw):
    options = ["--engine", engine, "--timeout", "30", *only("openat", "EIO")]
    done = campaign(*options, "--", FLAWED, flaw)
    assert done.verdicts == {"error_exit"}
    assert not any("first_verdict" in trial for trial in done.trials)


def test_a_wait_that_nothing_can_end_is_not_sat_out():
    # With the golden run's limit of an hour, only seeing that it is stuck ends this in time.
    message = refused(
        "campaign", "-o", "out", "--timeout", "1h", "sh", "-c", f"rm in; {FLAWED} block"
    )
    assert "blocked in pause" in message


def test_a_finding_tells_what_the_thread_did_next():
    (finding,) = campaign(*only("read", "EIO"), "--", FLAWED, "read").findings
    assert "went on" in finding["aftermath"]["summary"]


@pytest.mark.unsanitized
def test_a_program_that_is_only_slow_is_cleared_when_it_runs_again():
    done = campaign(*only("openat", "EIO"), "--", FLAWED, "back_off")
    assert done.findings == []
    assert done.verdicts == {"error_exit"}


@pytest.mark.parametrize(
    ("flaw", "cap", "evidence"),
    [
        ("eat", "--max-memory=64M", "more than 64 MB of memory"),
        ("flood", "--max-output=1M", "printed more than 1048576 bytes"),
        ("breed", "--max-processes=20", "more than 20 processes"),
    ],
)
def test_a_runaway_is_stopped_at_its_cap_and_is_no_crash(flaw, cap, evidence):
    (finding,) = campaign(*only("openat", "EIO"), cap, "--", FLAWED, flaw).findings
    assert finding["verdict"] == "hang"
    assert evidence in finding["evidence"]


def test_a_site_whose_frames_move_is_still_hit():
    done = campaign(*only("read", "EIO"), "--", FLAWED, "moving")
    assert done.verdicts == {"error_exit"}


def test_the_loader_is_left_out_unless_asked_for():
    assert campaign("--", "true").report["sites"]["loader"] > 5
    assert (
        "loader"
        not in campaign("--include", "loader", "--", "true", directory="all").report["sites"]
    )


def test_the_list_of_users_is_left_out_only_where_the_c_library_looks_one_up():
    def omissions(*command):
        sysfault("profile", "-o", "profile.json", *command)
        return {
            (site["syscall"], site.get("omitted"))
            for site in json.loads(Path("profile.json").read_text())["sites"]
            if site["syscall"] in ("openat", "read")
            and site.get("first", {}).get("path") == "/etc/passwd"
        }

    reads_with_fgets = ["--status", "1", PROGRAMS / "configured", "/etc/passwd"]
    assert omissions(*reads_with_fgets) == {("openat", None), ("read", None)}
    for looks_up in (["id", "-un"], [sys.executable, "-c", "import pwd; pwd.getpwuid(0)"]):
        assert omissions(*looks_up) == {("openat", "loader"), ("read", "loader")}


def test_plan_calls_fails_every_call_once():
    done = campaign("--plan", "calls", *only("read", "EIO"), "--", FLAWED, "read")
    assert [trial["fired"] for trial in done.trials] == [1] * 9
    assert done.report["verdicts"] == {"silent_corruption": 8, "no_change": 1}


def test_a_sample_is_seeded():
    def drawn(seed, directory):
        done = campaign("--sample", "7", "--seed", seed, "--", FLAWED, directory=directory)
        return [trial["faults"] for trial in done.trials]

    first = drawn(1, "a")
    assert len(first) == 7
    assert drawn(1, "b") == first != drawn(2, "c")


def test_a_directory_of_syscallm_configs_is_a_trial_each_and_lies_are_marked():
    Path("configs").mkdir()
    faults = {"write_1": "write:retval=790:when=1..1", "write_9": "write:error=EIO:when=9..9"}
    for name, fault in faults.items():
        config = {"syslog_monitor_config": {"id": name, "faults": [f"inject={fault}"]}}
        Path(f"configs/{name}.json").write_text(json.dumps(config))
    done = campaign("--faults", "configs", "--", FLAWED)
    assert [(trial["name"], trial["verdict"], trial["fired"]) for trial in done.trials] == [
        ("write_1", "silent_corruption", 1),
        ("write_9", "not_triggered", 0),
    ]
    assert done.findings[0]["realism"] == "lie"
    assert "store" in functions(done.findings[0]["stack"])
    assert "a lie: the call reports success without having run" in done.stdout
    assert (
        json.loads(sysfault("replay", "--json", "out", "write_9").stdout)["verdict"]
        == "not_triggered"
    )


@pytest.mark.guest
def test_a_named_engine_lists_what_it_left_out_and_auto_runs_it():
    faults = write_errorload(rules=["inject=write:short=1", "inject=write:error=EIO"])
    named = campaign("--engine", "ebpf", *faults, "--", FLAWED)
    assert [trial["engine"] for trial in named.trials] == ["ebpf"]
    assert [entry["rule"] for entry in named.report["left_out"]] == ["inject=write:short=1"]
    assert "left out: 1 trial" in named.stdout
    assert [
        trial["engine"] for trial in campaign(*faults, "--", FLAWED, directory="auto").trials
    ] == [
        "ptrace",
        "ebpf",
    ]


def test_a_golden_run_that_fails_stops_the_campaign_and_shows_why():
    message = refused("campaign", "-o", "out", "--", "cat", "missing")
    assert "exit status 1" in message
    assert "cat: missing: No such file or directory" in message
    assert "command not found" in refused("campaign", "-o", "out", "--", "no-such-program")
    assert "blocked in" in refused("campaign", "-o", "out", "--timeout", "0.2", "--", "sleep", "60")
    assert not Path("out").exists()
    assert campaign("--status", "1", "--", "grep", "absent", "in").report["trials"] > 0


def test_standard_input_comes_from_a_file():
    done = campaign("--stdin", "in", *only("read", "EIO"), "--", "wc", "-l")
    assert {(trial["path"], trial["verdict"]) for trial in done.trials} == {("in", "error_exit")}


def test_standard_input_that_the_program_never_gets_is_pointed_out():
    def warns(*args, **more):
        return "--stdin" in sysfault("campaign", *args, "--", "cat", **more).stderr

    with open("in") as file:
        assert warns("-o", "redirected", stdin=file)
        assert not warns("-o", "given", "--stdin", "in", stdin=file)
    assert warns("-o", "piped", input="text")
    assert not warns("-o", "none", input="")


def test_a_profile_has_counts_and_sites_that_rules_can_name(engine):
    assert sysfault("profile", "-o", "profile.json", "--", FLAWED).returncode == 0
    profile = json.loads(Path("profile.json").read_text())
    validate(profile, "profile")
    (site,) = [s for s in profile["sites"] if s["syscall"] == "read" and "omitted" not in s]
    assert (site["calls"], site["first"]["path"]) == (9, str(Path("in").absolute()))
    assert profile["calls"]["read"] > 9  # the loader's too, as `run` counts
    for name, chosen in ((site["site"], engine), (site["site"].split("/")[0], "auto")):
        rule = f"inject=read:error=EIO:when=3:site={name}"
        assert (
            sysfault("run", "--engine", chosen, "-e", rule, FLAWED, "read").stdout == "200 bytes\n"
        )


def test_values_are_given_in_a_way_that_adds_no_lie():
    values = [{"syscall": "close", "errors": ["EIO"]}, {"syscall": "read", "errors": ["EINTR"]}]
    rules = [t["rule"] for t in campaign(*write_errorload(values=values), "cat", "in").trials]
    assert {":after" in rule for rule in rules if "close" in rule} == {True}
    assert {"+" in rule for rule in rules if "EINTR" in rule} == {False}
