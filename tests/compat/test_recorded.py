"""Campaigns and files that a release wrote, kept as text. These tests need no git history.

The campaigns `rules`, `mutants` and `ceit` are of shell scripts, and so run on any machine. The
others need a compiled program or eBPF, and are only read and merged.
"""

import json
import os
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest
from compat.comparing import (
    assert_kept,
    assert_lines_kept,
    assert_same_report,
    outline,
    output,
    parse,
    report,
    unchanged,
)
from compat.releases import INPUTS, RELEASES
from harness import SYSFAULT, refused, sysfault, validate

RECORDED_IN = "/tmp/sysfault-compat"
RUNNABLE = ["rules", "mutants"]
SHARDED = [*RUNNABLE, "sites"]
EVERY_CAMPAIGN = [
    pytest.param(release.recorded / path.name, id=f"{name}-{path.stem}")
    for name, release in RELEASES.items()
    for path in sorted(release.recorded.glob("*.json"))
    if path.with_suffix(".sql").exists()
]


@dataclass
class Recorded:
    """A campaign's directory, with the command that made it and the release's reports of it."""

    directory: Path
    command: list
    reports: dict

    def run(self, directory, *options):
        argv = [self.command[0], "-o", directory, *options, *self.command[1:]]
        return sysfault(*argv)


def restore(path, parent, relocate=False):
    """With `relocate`, the campaign is as if it had been run in `parent`."""
    script = re.sub(
        r"^\.read (\S+)\n",
        lambda match: path.with_name(match[1]).read_text(),
        path.with_suffix(".sql").read_text(),
        flags=re.MULTILINE,
    )
    text = path.read_text()
    if relocate:
        script, text = (each.replace(RECORDED_IN, str(parent)) for each in (script, text))
    directory = parent / path.stem
    directory.mkdir()
    (directory / "campaign.lock").touch()
    with closing(sqlite3.connect(directory / "campaign.db")) as database:
        database.executescript(script)
    reports = json.loads(text)
    del reports["options"]
    return Recorded(directory, reports.pop("command"), reports)


def assert_same_reports(campaign, binary=SYSFAULT, **options):
    """SARIF's file names are relative to the current directory, which was the root."""
    directory = campaign.directory
    options["cwd"] = "/"
    for form in campaign.reports:
        text = output("report", directory, "--format", form, binary=binary, **options)
        text = text.replace(f"{Path(binary).resolve()} replay", "sysfault replay")
        text = text.replace(str(directory), f"{RECORDED_IN}/{campaign.directory.name}")
        old, summary = campaign.reports[form], campaign.reports["json"]
        assert_same_report(form, old, parse(form, text), summary)


def verdicts_and_groups(trials):
    """A finding's id may be made of offsets in this machine's shell, so its first trial is used."""
    first = {}
    return [
        (id, verdict, finding and first.setdefault(finding, id))
        for id, verdict, finding in outline(trials)
    ]


def assert_whole(directory, whole):
    summary = report(directory, "json")
    assert summary["complete"]
    assert summary["verdicts"] == whole.reports["json"]["verdicts"]
    trials = report(directory, "jsonl")
    assert verdicts_and_groups(trials) == verdicts_and_groups(whole.reports["jsonl"])
    return trials


@pytest.fixture(params=RELEASES)
def recorded(request):
    return RELEASES[request.param].recorded


@pytest.fixture
def stored(recorded, tmp_path):
    return lambda name: restore(recorded / f"{name}.json", tmp_path)


@pytest.fixture
def runnable(recorded, tmp_path):
    """The inputs come first, since a program that is newer than its campaign has changed."""
    shutil.copytree(INPUTS, tmp_path, dirs_exist_ok=True)
    return lambda name: restore(recorded / f"{name}.json", tmp_path, relocate=True)


def test_the_recorded_campaigns_hold_every_key_of_a_trial(recorded):
    documents = [json.loads(path.read_text()) for path in recorded.glob("*.json")]
    keys = {key for document in documents for trial in document.get("jsonl", []) for key in trial}
    rare = "aftermath crash_stack hang_stack strace rules lie requests step workload first_verdict"
    assert keys >= {*rare.split(), "read_back", "failed_call", "section", "named_by", "stage"}
    assert any(document["json"]["left_out"] for document in documents if "json" in document)


@pytest.mark.parametrize("path", EVERY_CAMPAIGN)
def test_each_report_has_the_releases_content_and_changes_nothing(path, tmp_path):
    campaign = restore(path, tmp_path)
    with unchanged(campaign.directory):
        assert_same_reports(campaign)
        validate(report(campaign.directory, "json"), "report")


def test_several_campaigns_are_compared(stored):
    campaigns = [stored(name) for name in ("sites", "flaws", "settings", "rules-budget")]
    directories = [campaign.directory for campaign in campaigns]
    with unchanged(*directories):
        trials = parse("jsonl", output("report", *directories, "--format", "jsonl"))
    assert_kept([trial for campaign in campaigns for trial in campaign.reports["jsonl"]], trials)


@pytest.mark.parametrize("name", SHARDED)
def test_read_only_directories_are_reported_and_merged(recorded, unprivileged, name):
    home = unprivileged["cwd"]
    whole, *shards = campaigns = [
        restore(recorded / f"{name}{ending}.json", home) for ending in ("", "-shard1", "-shard2")
    ]
    for campaign in campaigns:
        for path in campaign.directory.iterdir():
            path.chmod(0o444)
        campaign.directory.chmod(0o555)
    directories = [campaign.directory for campaign in campaigns]
    with unchanged(*directories):
        assert_same_reports(whole, **unprivileged)
        known = ["--known", whole.directory]
        output("merge", "-o", "all", *known, *(s.directory for s in shards), **unprivileged)
    assert outline(report(home / "all", "jsonl")) == outline(whole.reports["jsonl"])


@pytest.mark.parametrize("name", SHARDED)
def test_merged_shards_are_the_whole_campaign(stored, name):
    whole, *shards = (stored(name + ending) for ending in ("", "-shard1", "-shard2"))
    directories = [shard.directory for shard in shards]
    with unchanged(*directories):
        output("merge", "-o", "all", *directories, status=[1])
    trials = assert_whole("all", whole)
    assert outline(trials) == outline(whole.reports["jsonl"])
    of_shards = [trial for shard in shards for trial in shard.reports["jsonl"]]
    assert_kept(sorted(of_shards, key=lambda trial: trial["id"]), trials)
    keys = "kind target command trials sites coverage origin faults_planned faults_tried".split()
    assert_kept({key: whole.reports["json"][key] for key in keys}, report("all", "json"))


@pytest.mark.parametrize("name", RUNNABLE)
@pytest.mark.parametrize("ending", ["plan", "budget", "killed"])
def test_shards_are_merged_into_an_unfinished_campaign(stored, name, ending):
    into = stored(f"{name}-{ending}").directory
    shards = [stored(f"{name}-shard{index}").directory for index in (1, 2)]
    with unchanged(*shards):
        output("merge", "-o", into, *shards, status=[1])
    assert_whole(into, stored(name))


@pytest.mark.parametrize("name", SHARDED)
def test_a_missing_shard_is_named_and_merged_later(stored, name):
    first = sysfault("merge", "-o", "all", stored(f"{name}-shard1").directory)
    assert first.returncode == 125
    assert "2/2" in first.stderr
    output("merge", "-o", "all", stored(f"{name}-shard2").directory, status=[1])
    assert_whole("all", stored(name))


def test_shards_of_different_plans_are_still_refused(stored):
    shards = [stored(name).directory for name in ("rules-shard1", "sites-shard2")]
    with unchanged(*shards):
        assert "different plans" in refused("merge", "-o", "all", *shards)


@pytest.mark.parametrize("name", RUNNABLE)
@pytest.mark.parametrize("ending", ["", "-plan", "-budget", "-killed"])
def test_a_campaign_resumes_and_repeats_no_trial(runnable, name, ending):
    campaign = runnable(name + ending)
    whole = runnable(name) if ending else campaign
    result = campaign.run(campaign.directory)
    assert result.returncode == 1, result.stderr
    trials = {trial["id"]: trial for trial in assert_whole(campaign.directory, whole)}
    for trial in campaign.reports["jsonl"]:
        if ending == "-killed" and "finding" in trial:  # it runs again, to be confirmed
            assert trials[trial["id"]]["finding"] == trial["finding"]
        else:
            assert_kept(trial, trials[trial["id"]])


@pytest.mark.parametrize("name", RUNNABLE)
def test_other_options_are_still_refused(runnable, name):
    campaign = runnable(f"{name}-budget")
    result = campaign.run(campaign.directory, "--max-processes", "999")
    assert result.returncode == 125
    assert "--max-processes" in result.stderr
    assert_kept(campaign.reports["jsonl"], report(campaign.directory, "jsonl"))


@pytest.mark.parametrize("name", RUNNABLE)
@pytest.mark.parametrize("source", ["plan-from", "sibling"])
def test_a_new_shard_takes_the_plan_and_merges_with_an_old_one(runnable, name, source):
    old = runnable(f"{name}-shard1")
    if source == "sibling":
        plan, new, options = old, "new", []
    else:
        plan, new = runnable(f"{name}-plan"), "elsewhere/new"
        options = ["--plan-from", plan.directory]
    with unchanged(old.directory, plan.directory):
        result = old.run(new, "--shard", "2/2", *options)
        assert result.returncode in (0, 1), result.stderr
        assert str(plan.directory) in result.stderr
        output("merge", "-o", "all", old.directory, new, status=[1])
    assert report(new, "json")["origin"] == old.reports["json"]["origin"]
    assert_whole("all", runnable(name))


@pytest.mark.parametrize("name", [*RUNNABLE, "ceit", "rules-killed", "mutants-shard1"])
def test_each_trial_replays_with_its_verdict(runnable, name):
    campaign = runnable(name)
    with unchanged(campaign.directory):
        for trial in campaign.reports["jsonl"]:
            status = [int("finding" in trial)]
            text = output("replay", "--json", campaign.directory, trial["id"], status=status)
            keys = {"id", "verdict", "rule", "option", "mutant", "text"} & set(trial)
            assert_kept({key: trial[key] for key in keys}, json.loads(text))


def test_replay_takes_a_findings_id_and_a_rules_id(runnable):
    campaign = runnable("rules")
    wanted = {finding["id"]: finding["trial"] for finding in campaign.reports["json"]["findings"]}
    for id, trial in (wanted | {"quota": 6}).items():
        text = output("replay", "--json", campaign.directory, id, status=[1])
        assert json.loads(text)["id"] == trial


def test_the_stored_output_is_judged_again(runnable):
    campaign = runnable("ceit")
    assert campaign.run(campaign.directory, "--rejudge").returncode == 1
    assert outline(report(campaign.directory, "jsonl")) == outline(campaign.reports["jsonl"])
    assert campaign.reports["json"]["verdicts"] == {"undiagnosed": 3, "diagnosed": 1}

    oracles = Path("scripts/test_oracles.json")
    oracles.write_text(oracles.read_text().replace('"log2purge": []', '"log2purge": ["level"]'))
    assert campaign.run(campaign.directory, "--rejudge").returncode == 1
    assert report(campaign.directory, "json")["verdicts"] == {"undiagnosed": 4}


def test_an_input_that_is_newer_than_the_campaign_is_refused_until_that_is_touched(runnable):
    campaign = runnable("mutants")
    database = campaign.directory / "campaign.db"
    written = database.stat().st_mtime_ns
    os.utime("app", ns=(written, written + 1))
    stored = database.read_bytes()
    result = campaign.run(campaign.directory)
    assert (result.returncode, database.read_bytes()) == (125, stored)
    assert database.stat().st_mtime_ns == written
    assert "app is newer than the campaign" in result.stderr
    os.utime(database, ns=(written, written + 1))
    assert campaign.run(campaign.directory).returncode == 1
    # From now on, only its content counts.
    os.utime("app", ns=(written, database.stat().st_mtime_ns + 1))
    assert campaign.run(campaign.directory).returncode == 1


@pytest.mark.parametrize("name", RUNNABLE)
@pytest.mark.parametrize("action", ["report", "resume"])
def test_a_commit_that_a_kill_cut_short_is_undone(runnable, name, action):
    """The files are copied in the middle of a transaction that has overflowed SQLite's cache."""
    campaign = runnable(f"{name}-budget")
    intact = (campaign.directory / "campaign.db").read_bytes()
    with closing(sqlite3.connect(campaign.directory / "campaign.db")) as database:
        database.execute("PRAGMA cache_size = 1")
        database.execute("DELETE FROM trials")
        database.execute("CREATE TABLE filler AS SELECT zeroblob(1000000)")
        shutil.copytree(campaign.directory, "cut")
    assert Path("cut/campaign.db").read_bytes() != intact
    if action == "report":
        with unchanged(Path("cut")):
            assert_kept(campaign.reports["jsonl"], report("cut", "jsonl"))
    else:
        assert campaign.run("cut").returncode == 1
        assert_whole("cut", runnable(name))


@pytest.mark.parametrize("name", ["flaws", "server", "sites", "settings", "ceit"])
@pytest.mark.parametrize("form", ["directory", "known", "json"])
def test_findings_are_known_from_a_directory_a_known_file_or_a_report(stored, name, form):
    campaign = stored(name)
    other = stored("mutants" if campaign.command[0] == "misconf" else "rules")
    known = campaign.directory
    if form != "directory":
        known = Path("known.json")
        known.write_text(json.dumps(campaign.reports[form]))
    count = len(campaign.reports["json"]["findings"])
    with unchanged(campaign.directory):
        same = report(campaign.directory, "json", "--known", known)
        different = report(other.directory, "json", "--known", known, status=[1])
    assert [finding["standing"] for finding in same["findings"]] == ["known"] * count
    assert different["new"] == len(other.reports["json"]["findings"])
    assert len(different["fixed"] + different["unseen"]) == count


@pytest.mark.parametrize("name", RUNNABLE)
def test_a_new_campaign_knows_the_old_findings(runnable, name):
    old = runnable(f"{name}-budget")
    Path("known.json").write_text(json.dumps(old.reports["known"]))
    assert old.run("new", "--known", "known.json").returncode == 1
    for known in ("known.json", old.directory):
        with unchanged(old.directory):
            summary = report("new", "json", "--known", known, status=[1])
        standing = {finding["trial"]: finding["standing"] for finding in summary["findings"]}
        assert standing.pop(1) == "known"
        assert set(standing.values()) == {"new"}


@pytest.mark.parametrize(
    "name",
    "errorload planned-errorload profile-and-values profile-and-syscallm-values".split()
    + "option-list target ceit".split(),
)
def test_input_files_mean_what_they_meant(recorded, tmp_path, name):
    shutil.copytree(INPUTS, tmp_path, dirs_exist_ok=True)
    shutil.copytree(recorded / "files", tmp_path, dirs_exist_ok=True)
    old = json.loads((recorded / "commands.json").read_text())[name]
    new = output(*old["command"])
    if old["command"][0] == "misconf":
        assert_lines_kept(old["output"], new)
    else:
        assert new == old["output"]


@pytest.mark.parametrize(
    ("schema", "names"),
    [
        ("target", "copier server configured"),
        ("errorload", "copier-faults server-faults flaws values planned"),
        ("options", "options"),
        ("profile", "profile"),
    ],
)
def test_input_files_fit_the_present_schemas(recorded, schema, names):
    paths = {path.stem: path for path in (*INPUTS.glob("*.json"), *recorded.glob("files/*.json"))}
    for name in names.split():
        validate(json.loads(paths[name].read_text()), schema)


@pytest.mark.parametrize("path", EVERY_CAMPAIGN)
def test_an_old_campaign_gets_bug_reports(path):
    directory = restore(path, Path.cwd()).directory
    findings = json.loads(output("report", directory, "--format", "json"))["findings"]
    text = output("report", directory, "--format", "markdown")
    assert text.count("**Program and libraries:** not recorded") == len(findings)
