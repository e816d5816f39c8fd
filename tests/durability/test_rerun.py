"""The rerun test, after failed calls and after kills."""

import json
import os
import sqlite3
from pathlib import Path

import pytest
from harness import refused, sysfault
from helpers.campaign import campaign, only, write_errorload
from helpers.durability import (
    LINES,
    data_campaign,
    enter_work_directory,
    extract,
    losses,
    python,
    shell,
    timeline,
)

TRUNCATING = 'old=$(cat f) && printf "%s\\nnew\\n" "$old" > f'
ATOMIC = "cat f > tmp && echo new >> tmp && sync tmp && mv tmp f"


@pytest.fixture(autouse=True)
def work(in_scratch_directory):
    enter_work_directory(f=LINES)


def full_disk(*command):
    return data_campaign("call", *only("write", "ENOSPC"), *command)


def test_a_reported_failure_that_destroys_the_input_is_a_finding(engine):
    rules = write_errorload(rules=["inject=write:error=ENOSPC:when=1"], paths="f")
    (finding,) = campaign("--engine", engine, *rules, "--", "sort", "-o", "f", "f").findings
    assert (finding["verdict"], finding["status"]) == ("data_loss", 2)
    assert finding["data"]["file"] == "f"
    assert timeline(finding) == [
        (f'truncate "f" from {len(LINES)} to 0 bytes', None),
        ('write on "f" fails with ENOSPC once', None),
    ]
    assert finding["data"]["timeline"][0]["blamed"] and finding["data"]["timeline"][0]["stack"]
    assert 'rename it over "f"' in finding["data"]["cure"]
    assert Path("f").read_text() == LINES


@pytest.mark.unsanitized
def test_every_kind_of_fault_shares_the_finding_of_one_defect():
    done = campaign("--", "sort", "-o", "f", "f", directory="../out")
    (finding,) = done.findings
    kinds = {trial["fault_kind"] for trial in done.trials if trial.get("finding") == finding["id"]}
    assert kinds == {"call", "condition", "alloc", "kill", "power_cut"}


@pytest.mark.parametrize(
    "command",
    [
        ["sed", "-i", "s/line/row/", "f"],
        ["gzip", "f"],
        ["sort", "-o", "other", "f"],
        ["sh", "-c", ATOMIC],
        ["sh", "-c", "echo one >> f && echo two >> f"],
        ["sh", "-c", "gzip f && gzip other"],
        ["sh", "-c", "rm other && sort f > sorted"],
        ["sh", "-c", "mv f moved && sort moved > sorted"],
        ["sh", "-c", "sed -i 's/line/&s/' f && sed -i 's/line/&x/' f"],
    ],
    ids=" ".join,
)
@pytest.mark.unsanitized
def test_a_careful_command_loses_nothing(command):
    Path("other").write_text("an earlier result\n")
    done = data_campaign("call,kill", *only("write", "ENOSPC"), "--", *command)
    assert not losses(done)
    assert any(t["fault_kind"] == "kill" and t["fired"] for t in done.trials)


@pytest.mark.unsanitized
def test_each_transaction_of_a_command_may_be_its_last():
    with sqlite3.connect("db") as database:
        database.execute("CREATE TABLE t(a)")
    inserts = (
        "INSERT INTO t VALUES(1); INSERT INTO t VALUES(zeroblob(9000)); DELETE FROM t WHERE a=1"
    )
    done = data_campaign("kill", "--", "sqlite3", "db", inserts)
    assert done.verdicts == {"no_change"}
    assert any(len(trial["faults"]) == 2 for trial in done.trials)


@pytest.mark.unsanitized
def test_kills_come_at_the_first_a_middle_and_the_last_call_and_within_a_write():
    done = data_campaign("kill", "--", "dd", "if=/dev/zero", "of=new", "bs=10000", "count=9")
    sizes = sorted(len(extract(t)["new"]) for t in done.trials if t["syscall"] == "write")
    assert sizes == [0, 4096, 40000, 80000]


def test_a_kill_ends_every_process_of_the_target():
    done = data_campaign("kill", *shell("(echo one > a); echo two > b"))
    (trial,) = (t for t in done.trials if t["syscall"] == "write" and t["path"] == "a")
    assert extract(trial) == {"f": LINES.encode(), "a": b""}


@pytest.mark.unsanitized
def test_a_half_made_output_needs_cleanup():
    done = data_campaign("kill", "--", "gzip", "f")
    evidence = {t["evidence"] for t in done.trials if t["verdict"] == "needs_cleanup"}
    assert any(text.startswith('it leaves "f.gz" behind, and the rerun fails') for text in evidence)
    assert not done.findings


def test_a_half_made_output_that_the_rerun_keeps_needs_cleanup():
    done = data_campaign("kill", *shell("test -e new || sort f > new"))
    evidence = {t["evidence"] for t in done.trials if t["verdict"] == "needs_cleanup"}
    assert evidence == {'the rerun reports success, and keeps the half-made "new"'}


def test_a_lock_that_is_left_behind_with_status_0_shows():
    rules = write_errorload(rules=["inject=?rmdir,unlinkat:error=EIO"])
    done = data_campaign("call", *rules, *shell("mkdir lock || exit 1; rmdir lock; true"))
    (trial,) = done.trials
    assert (trial["verdict"], trial["status"]) == ("needs_cleanup", 0)
    assert "needs_cleanup (no finding)" in done.stdout


@pytest.mark.unsanitized
def test_a_whole_copy_is_named_and_ranks_the_finding_lower():
    Path("g").write_text("another file\n")
    script = "old = open('f').read(); os.rename('f', 'f.bak'); open('f', 'w').write(old + 'x')\n"
    script += "old = open('g').read(); os.truncate('g', 0); open('g', 'a').write(old + 'x')"
    first, second = losses(data_campaign("kill", *python(script)))
    assert (first["data"]["file"], first["data"].get("copy")) == ("g", None)
    assert (second["data"]["file"], second["data"]["copy"]) == ("f", "f.bak")
    assert 'a whole copy lies in "f.bak"' in second["evidence"]
    assert second["data"]["cure"].endswith('make "f.bak" with link, not rename')
    Path("f.bak").write_text(LINES)
    assert losses(data_campaign("kill", *python(script)))[1]["data"]["copy"] == "f.bak"


def test_removing_a_file_before_its_successor_exists_loses_it():
    (finding,) = losses(data_campaign("kill", *shell('x=$(cat f) && rm f && echo "$x" > g')))
    assert finding["evidence"].startswith('"f" is gone')


def test_files_in_a_removed_directory_count():
    Path("d").mkdir()
    Path("d/kept").write_text("data\n")
    script = 'x=$(cat d/kept) && rm -r d && mkdir d && echo "$x" more > d/kept'
    (finding,) = losses(data_campaign("kill", *shell(script)))
    assert finding["data"]["file"] == "d/kept"


@pytest.mark.unsanitized
def test_an_output_that_is_never_read_is_not_lost_behind_a_stale_lock():
    done = data_campaign("kill", *shell("mkdir lock && echo result > f && rmdir lock"))
    assert "needs_cleanup" in done.verdicts and not done.findings


def test_a_rerun_that_destroys_what_the_fault_spared_loses_it():
    script = "if [ -e next ]; then mv next f; else sort f > next && mv next f; fi"
    (finding,) = losses(data_campaign("kill", *shell(script)))
    assert "after the command has run again" in finding["evidence"]


def test_the_rerun_is_killed_too():
    script = """
if os.path.exists('backup'):
    old = open('backup').read(); os.unlink('backup')
    with open('f', 'w') as out: out.write(old)
old = open('f').read()
with open('tmp', 'w') as out: out.write(old)
os.rename('tmp', 'backup')
with open('f', 'w') as out: out.write('new' + old)
os.unlink('backup')"""
    done = data_campaign("kill", *python(script))
    assert {t["verdict"] for t in done.trials if len(t["faults"]) == 1} == {"no_change"}
    (finding,) = done.findings
    assert len(finding["faults"]) == 2 and "its rerun is killed before" in finding["summary"]
    assert sysfault("replay", "../out", finding["trial"]).returncode == 1


def test_an_ignored_file_is_neither_judged_nor_a_place_to_kill():
    done = data_campaign("call,kill", "--ignore", "f", *only("write", "ENOSPC"), *shell(TRUNCATING))
    assert done.verdicts == {"error_exit"}


def test_a_file_that_cannot_be_compared_is_said_to_be_so():
    Path("key").write_bytes(os.urandom(4000))
    done = data_campaign("kill", *shell("head -c 4000 /dev/urandom > tmp && mv tmp key"))
    (note,) = done.report["not_covered"]
    assert note.startswith('"key" differs from one golden run to the next')
    assert f"not covered: {note}" in done.stdout


def write_target(**keys):
    Path("../target.json").write_text(
        json.dumps({"format": "sysfault-target", "version": 1, **keys})
    )
    return ["--target", "../target.json"]


def test_what_the_set_up_makes_is_old_data():
    target = write_target(files={"made": "by files\n"}, start=TRUNCATING.replace(" f", " made"))
    (finding,) = losses(data_campaign("kill", *target))
    assert finding["evidence"].startswith('"made" is empty (it had 9 bytes)')


@pytest.mark.unsanitized
def test_a_peer_that_the_set_up_starts_outlives_the_kill():
    setup = "sleep 600 >/dev/null 2>&1 & echo $! > peer"
    target = write_target(setup=setup, start="kill -0 $(cat peer) && echo result > new")
    assert data_campaign("kill", *target).verdicts == {"no_change"}


TWO_FILES = "echo 2 > a.tmp && mv a.tmp a && echo 2 > b.tmp && mv b.tmp b"


@pytest.mark.parametrize(
    ("check", "evidence"),
    [("cmp a b", "the check \"sh -c 'cmp a b'\" failed"), ("cat a b", "the check's output")],
)
def test_a_check_must_pass_and_print_what_it_does_before_or_after(check, evidence):
    for name in "ab":
        Path(name).write_text("1\n")
    assert not data_campaign("kill", *shell(TWO_FILES)).findings
    done = data_campaign("kill", "--check", check, *shell(TWO_FILES))
    (finding,) = done.findings
    assert finding["verdict"] == "data_loss" and finding["evidence"].startswith(evidence)
    assert done.report["verdicts"]["no_change"] >= 3


@pytest.mark.parametrize("key", ["checks", "after_restart"])
def test_a_command_has_checks_and_steps_after_its_rerun(key):
    start = "test -e done || { touch done && echo result > new; }"
    done = data_campaign("kill", *write_target(start=start, **{key: "test -s new"}))
    assert [finding["verdict"] for finding in done.findings] == ["data_loss"]
    assert "no_change" in done.verdicts


def test_a_check_that_fails_after_a_clean_run_is_refused():
    message = refused("campaign", "-o", "../out", "--check", "false", "--", "true")
    assert "the check" in message and "must pass after a run with no fault" in message


@pytest.mark.parametrize(
    ("kinds", "hint"), [("powercut", "power_cut"), (",", "call, condition, kill")]
)
def test_an_unknown_kind_is_refused(kinds, hint):
    assert hint in refused("campaign", "-o", "../out", "--kinds", kinds, "--", "true")


@pytest.mark.parametrize("options", [["--plan", "calls"], ["--faults", "load.json"]])
def test_an_errorload_or_a_plan_of_calls_tries_only_calls(options):
    only("write", "ENOSPC")
    done = campaign(*options, *shell("echo result > new"), directory="../out")
    assert {trial["fault_kind"] for trial in done.trials} == {"call"}


@pytest.mark.unsanitized
def test_a_loss_is_not_fixed_for_a_campaign_that_did_not_look_for_it():
    assert losses(full_disk(*shell(TRUNCATING)))
    os.rename("../out", "../before")
    options = ["-o", "../out", "--known", "../before", "--kinds", "kill"]
    result = sysfault("campaign", *options, *shell(ATOMIC))
    assert "known, and not looked for" in result.stdout and "0 fixed" in result.stdout
