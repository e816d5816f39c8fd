"""Campaigns on a server with a known flaw behind each option."""

import json
import os
import shutil
from pathlib import Path

import pytest
from harness import refused, sysfault
from helpers.campaign import functions, read_trials
from helpers.misconf import APP_CONF, CONFIGURED, by_name, by_text, misconf, pick, write_app


def test_each_verdict():
    names = "boundary_large boundary_one num_string path_nonexistent env_unreadable delete_value"
    campaign = misconf(*write_app(), *pick("level slots data_file", names))
    trials, named = by_text(campaign), by_name(campaign)

    crash = trials["slots = NotNum"]
    assert (crash["verdict"], crash["original"], crash["line"]) == ("crash", "8", 5)
    overridden = trials["level = 99999"]
    assert (overridden["verdict"], overridden["read_back"]) == ("silently_overridden", "9")
    assert trials["level = 1"]["verdict"] == "silently_accepted"

    empty = named["level", "delete_value"]
    assert (empty["verdict"], empty["named_by"], empty["stage"]) == ("diagnosed", "line", "check")

    missing = named["data_file", "path_nonexistent"]
    assert missing["verdict"] == "undiagnosed"
    assert (missing["passed"], missing["named"], missing["ended_early"]) == (False, False, True)
    assert missing["effect"] == "fails to start without naming the culprit"
    assert missing["new_output"] == ["something went wrong"]
    assert missing["failed_call"] == 'openat("/non/existent") = ENOENT'
    assert named["data_file", "env_unreadable"]["failed_call"].endswith('unreadable") = EACCES')

    findings = {(finding["option"], finding["verdict"]): finding for finding in campaign.findings}
    assert len(findings) == len(campaign.findings)
    assert {("slots", "crash"), ("data_file", "undiagnosed")} <= set(findings)
    assert Path("app.conf").read_text() == APP_CONF

    replayed = sysfault("replay", "--json", "out", findings["slots", "crash"]["id"])
    assert replayed.returncode == 1
    assert "main" in functions(json.loads(replayed.stdout)["crash_stack"])


def test_a_finding_names_its_other_mutants():
    campaign = misconf(*write_app(), *pick("level", "boundary_large boundary_huge"))
    (finding,) = campaign.findings
    assert finding["text"] == "level = 99999"
    assert finding["other_mutants"] == [{"id": 2, "text": "level = 2000000000"}]
    assert "also with  level = 2000000000 (trial 2)\n" in sysfault("report", "out").stdout
    assert "Also with</dt><dd><pre>level = 2000000000\n" in Path("out/report.html").read_text()


def test_a_long_list_of_other_mutants_says_how_many_it_leaves_out():
    Path("app.conf").write_text("size=200\n")
    script = "grep -qx size=200 app.conf"
    campaign = misconf("--config", "app.conf", "--", "sh", "-c", script)
    (finding,) = campaign.findings
    left_out = finding["trials"] - 1 - len(finding["other_mutants"])
    assert left_out > 0
    assert f"... and {left_out} more\n</pre>" in Path("out/report.html").read_text()


@pytest.mark.unsanitized
def test_a_server_that_listens_but_never_gets_ready_fails_to_serve():
    args = write_app()
    target = json.loads(Path("app.json").read_text())
    target["ready"] |= {"send": "GET level\n", "expect": "=3\n"}
    Path("app.json").write_text(json.dumps(target))
    (trial,) = misconf(*args, *pick("level", "boundary_zero")).trials
    assert trial["effect"] == "fails to serve without naming the culprit"


def test_lines_without_a_key_that_are_refused_alike_are_one_finding():
    Path("app.conf").write_text("colour=1\nsize=2\nshape=3\n")
    script = "! grep -q '^=' app.conf || { date '+%N: rubbish'; exit 1; }"
    campaign = misconf("--config", "app.conf", *pick("", "omission"), "--", "sh", "-c", script)
    assert [(found["verdict"], found["trials"]) for found in campaign.findings] == [
        ("undiagnosed", 3)
    ]


def test_clients_follow_the_server_to_another_port_unless_that_is_taken():
    moved, busy = misconf(*write_app(), *pick("listen_port", "boundary_large port_occupied")).trials
    assert (moved["text"], moved["verdict"]) == ("listen_port = 65535", "silently_accepted")
    assert (busy["verdict"], busy["named_by"], busy["stage"]) == ("diagnosed", "words", "start")


@pytest.mark.unsanitized
def test_a_hang_is_confirmed_with_a_longer_limit():
    options = ["workers", {"key": "delay", "value": "0"}]
    trials = by_text(misconf(*write_app(options=options), *pick("", "boundary_zero boundary_two")))
    assert trials["workers = 0"]["verdict"] == "hang"
    assert "main" in functions(trials["workers = 0"]["hang_stack"])
    assert trials["delay = 2"]["verdict"] == "silently_accepted"
    assert trials["delay = 2"]["original"] is None


def test_a_command_and_a_file_that_it_never_reads():
    Path("a.conf").write_text("n=5\n")
    script = '. ./a.conf; [ "$n" != 0 ]'
    args = ["--config", "a.conf", *pick("", "boundary_zero boundary_one"), "--"]
    trials = by_text(misconf(*args, "sh", "-c", script))
    assert (trials["n=0"]["verdict"], trials["n=1"]["verdict"]) == (
        "undiagnosed",
        "silently_accepted",
    )
    unread = sysfault("misconf", "-o", "unread", *args, "true")
    assert unread.returncode == 125 and "2 trials: 2 not_applied" in unread.stdout
    assert "the program never read the file" in unread.stderr


def test_resuming_and_shards():
    args = [*write_app(), *pick("level slots"), "--generator", "Boundary"]
    whole = misconf(*args)
    assert "10 of 10 mutants were tried already" in misconf(*args).stderr
    for shard in (1, 2):
        sysfault("misconf", "-o", f"s{shard}", "--shard", f"{shard}/2", *args)
    assert sysfault("merge", "-o", "all", "s1", "s2").returncode == 1
    assert [t["verdict"] for t in read_trials("all")] == [t["verdict"] for t in whole.trials]
    Path("app.conf").write_text(APP_CONF + "# changed\n")
    assert "different configuration" in refused("misconf", "-o", "out", *args)


def test_filters_apply_when_judging_again():
    chosen = pick("listen_port", "port_occupied")
    assert misconf(*write_app(), *chosen).verdicts == {"diagnosed"}
    again = misconf(*write_app(log2purge=["listening"]), *chosen, "--rejudge")
    assert again.verdicts == {"undiagnosed"}
    assert "1 verdict changed" in again.stderr
    other = write_app(check="true")
    assert "only oracles and filters" in refused("misconf", "-o", "out", "--rejudge", *other)


def test_a_failed_self_check_shows_the_output_and_leaves_no_directory():
    args = write_app()
    assert sysfault("misconf", "--self-check", *args).returncode == 0
    Path("data").unlink()
    said = refused("misconf", "-o", "out", *args)
    assert "self-check" in said
    assert "something went wrong" in said
    assert not Path("out").exists()


def test_prepare_runs_once_for_each_worker():
    Path("a.conf").write_text("n=5\n")
    Path("work").mkdir()
    target = {
        "version": 1,
        "folder": "work",
        "prepare": "od -An -N8 -tx8 /dev/urandom | tr 0-9 g-p > token",
        "start": "cat token ../a.conf",
        "config": {"file": "../a.conf"},
    }
    Path("t.json").write_text(json.dumps(target))
    trials = misconf("-j1", "--target", "t.json", "--generator", "Boundary").trials
    assert len({trial["stdout"].split()[0] for trial in trials}) == 1 < len(trials)
    assert not Path("work/token").exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_a_target_runs_as_its_user_in_a_directory_of_its_own():
    target = {
        "version": 1,
        "folder": "/tmp/sysfault-test-user",
        "user": "nobody",
        "files": {"conf/a.conf": ["n=5"]},
        "start": "touch made conf/made && cat conf/a.conf && id -un",
        "config": {"file": "conf/a.conf"},
    }
    Path("t.json").write_text(json.dumps(target))
    (trial,) = misconf("--target", "t.json", "--mutant", "boundary_two").trials
    assert trial["stdout"] == "n=2\nnobody\n"


def test_an_included_file_is_edited_and_then_named():
    args = write_app(options=["n"], check="cat app.conf d/*")
    Path("d").mkdir()
    Path("d/more.conf").write_text("\nn = 5\n")
    Path("app.conf").write_text(APP_CONF + "include = d/*.conf\n")
    (trial,) = misconf(*args, "--mutant", "num_string").trials
    assert (trial["file"], trial["line"]) == ("d/more.conf", 2)
    assert trial["new_output"] == ["n = NotNum"]


def test_without_root_on_a_file_that_cannot_be_written(unprivileged):
    directory = unprivileged["cwd"]
    args = write_app(directory, shutil.copy(CONFIGURED, directory))
    (directory / "app.conf").chmod(0o444)
    campaign = misconf(*args, *pick("slots", "boundary_zero"), **unprivileged)
    assert campaign.verdicts == {"crash"}
    assert (directory / "app.conf").read_text() == APP_CONF
