"""A release, built from git history, writes campaigns of compiled programs for this version.

Their plans are of sites, which hold only for one build of a program on one machine.
"""

import json
import shutil
import signal
import subprocess
from dataclasses import dataclass, field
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
from compat.releases import INPUTS, RELEASES, built
from harness import PROGRAMS, SYSFAULT, cgroups_of, sysfault, wait_until

MUTANTS = "--option level --option slots --generator Boundary"
COMMANDS = {
    "command": "campaign -- ./flawed crash",
    "server": "campaign --target server.json --faults write.json",
    "misconf": f"misconf --target configured.json {MUTANTS}",
    "command-sample": "campaign --sample 9 --seed 1 -- ./flawed read",
    "command-calls": "campaign --plan calls --faults values -- ./flawed read",
    "misconf-sample": "misconf --target configured.json --option slots --sample 6 --seed 1",
    "command-slow": "campaign --target slow-flawed.json --faults open.json",
    "misconf-slow": f"misconf --target slow-configured.json {MUTANTS}",
    "misconf-redis": "misconf --target redis --option hz --mutant num_string --mutant num_max",
}
BOTH_KINDS = ["command", "misconf"]


@dataclass
class Project:
    """The programs and their inputs, which are all older than any campaign of them."""

    directory: Path
    release: Path
    wholes: dict = field(default_factory=dict)

    def argv(self, kind, out, *options):
        command, *rest = COMMANDS[kind].split()
        return [command, "-o", Path(out).absolute(), *options, *rest]

    def old(self, *args, status=(0, 1)):
        return output(*args, status=status, cwd=self.directory, binary=self.release)

    def new(self, *args, status=(0, 1)):
        return output(*args, status=status, cwd=self.directory)

    def run_old(self, kind, out, *options):
        self.old(*self.argv(kind, out, *options))

    def run_new(self, kind, out, *options):
        self.new(*self.argv(kind, out, *options))

    def old_report(self, directory, form):
        return report(directory, form, binary=self.release)

    def whole(self, kind):
        """The directory of the release's whole campaign, which tests share and only read."""
        if kind not in self.wholes:
            directory = self.directory.parent / kind
            self.run_old(kind, directory)
            assert self.old_report(directory, "json")["findings"]
            self.wholes[kind] = directory
        return self.wholes[kind]

    def assert_whole(self, kind, directory):
        old, new = self.old_report(self.whole(kind), "json"), report(directory, "json")
        assert new["complete"]
        assert_kept({key: old[key] for key in ("trials", "verdicts", "sites", "coverage")}, new)
        assert [found["id"] for found in new["findings"]] == [f["id"] for f in old["findings"]]
        trials = report(directory, "jsonl")
        assert outline(trials) == outline(self.old_report(self.whole(kind), "jsonl"))
        return {trial["id"]: trial for trial in trials}

    def assert_resumes(self, kind, directory):
        """A finding's trial may run again, to be confirmed. Any other keeps even its duration."""
        assert not self.old_report(directory, "json")["complete"]
        before = self.old_report(directory, "jsonl")
        self.run_new(kind, directory)
        after = self.assert_whole(kind, directory)
        for trial in before:
            if "finding" not in trial:
                assert_kept(trial, after[trial["id"]])


def opens_the_input(site):
    return site["syscall"] == "openat" and site["first"]["path"].endswith("/in")


@pytest.fixture(scope="session", params=RELEASES)
def project(request, tmp_path_factory):
    release = built(RELEASES[request.param]) / "sysfault"
    directory = tmp_path_factory.mktemp("compat") / "project"
    shutil.copytree(INPUTS, directory)
    for program in ("flawed", "toy_server", "configured"):
        shutil.copy(PROGRAMS / program, directory)
    (directory / "in").write_text("some text\n" * 15)
    slow = {"version": 1, "setup": {"sleep": "100ms"}}
    errors = ["EMFILE", "ENFILE", "EIO", "ENOMEM"]
    documents = {
        "open.json": {"version": 1, "values": [{"syscall": "openat", "errors": errors}]},
        "write.json": {"version": 1, "values": [{"syscall": "write", "errors": ["EIO", "ENOSPC"]}]},
        "slow-flawed.json": slow | {"start": ["./flawed", "crash"]},
        "slow-configured.json": slow | json.loads((INPUTS / "configured.json").read_text()),
    }
    for name, document in documents.items():
        (directory / name).write_text(json.dumps(document))
    return Project(directory, release)


@pytest.mark.parametrize("kind", [*BOTH_KINDS, "server"])
@pytest.mark.unsanitized
def test_a_whole_campaign_is_reported_and_replayed_and_stays_as_it_is(project, kind):
    directory = project.whole(kind)

    def shown(binary, form):
        text = output("report", directory, "--format", form, binary=binary)
        return parse(form, text.replace(f"{binary.resolve()} replay", "sysfault replay"))

    summary = shown(project.release, "json")
    forms = "text json jsonl csv junit sarif html known".split()
    with unchanged(directory):
        for form in (*forms, "ceit" if kind == "misconf" else "syscallm"):
            assert_same_report(form, shown(project.release, form), shown(SYSFAULT, form), summary)
        for finding in summary["findings"]:
            again = json.loads(output("replay", "--json", directory, finding["id"], status=[1]))
            assert (again["id"], again["verdict"]) == (finding["trial"], finding["verdict"])
        for trial in project.old_report(directory, "jsonl")[-2:]:
            again = json.loads(output("replay", "--json", directory, trial["id"], status=[0, 1]))
            assert again["verdict"] == trial["verdict"]


@pytest.mark.parametrize("kind", BOTH_KINDS)
def test_the_same_command_on_a_whole_campaign_runs_nothing(project, kind):
    shutil.copytree(project.whole(kind), "out")
    before = project.old_report("out", "jsonl")
    project.run_new(kind, "out")
    assert_kept(before, report("out", "jsonl"))


@pytest.mark.parametrize(
    "kind", [*BOTH_KINDS, "server", "command-sample", "command-calls", "misconf-sample"]
)
@pytest.mark.unsanitized
def test_a_campaign_whose_budget_ran_out_resumes(project, kind):
    project.run_old(kind, "out", "--budget", "1ms")
    assert project.old_report("out", "jsonl")
    project.assert_resumes(kind, "out")


@pytest.mark.parametrize("kind", BOTH_KINDS)
def test_a_plan_is_carried_out(project, kind):
    project.run_old(kind, "out", "--plan-only")
    project.assert_resumes(kind, "out")


@pytest.mark.parametrize("kind", ["command-slow", "misconf-slow"])
@pytest.mark.unsanitized
def test_a_killed_campaign_resumes(project, kind):
    def has_trials():
        return sysfault("report", "out", "--format", "jsonl", binary=project.release).stdout

    def killed_halfway():
        """On a busy machine it may end before the signal comes, and is then run again."""
        shutil.rmtree("out", ignore_errors=True)
        argv = [project.release, *project.argv(kind, "out", "-j1")]
        with subprocess.Popen(argv, cwd=project.directory, stdout=subprocess.DEVNULL) as run:
            try:
                wait_until(lambda: has_trials() or run.poll() is not None)
            finally:
                run.kill()
        assert run.returncode in (-signal.SIGKILL, 1)
        wait_until(lambda: not cgroups_of(run.pid))
        shutil.rmtree("copy", ignore_errors=True)
        shutil.copytree("out", "copy")
        return not project.old_report("copy", "json")["complete"]

    wait_until(killed_halfway)
    # No reader has opened "out" since the kill, so it still has any journal that the kill left.
    project.run_new(kind, "out")
    project.assert_whole(kind, "out")


@pytest.mark.parametrize("kind", BOTH_KINDS)
def test_old_shards_merge_into_a_new_directory_and_into_an_old_merge(project, kind):
    for index in (1, 2):
        project.run_old(kind, f"shard{index}", "--shard", f"{index}/2")
    output("merge", "-o", "begun", "shard1", status=[125], binary=project.release)
    with unchanged("shard1", "shard2"):
        output("merge", "-o", "all", "shard1", "shard2", status=[1])
        output("merge", "-o", "begun", "shard2", status=[1])
    project.assert_whole(kind, "all")
    project.assert_whole(kind, "begun")


@pytest.mark.parametrize("kind", BOTH_KINDS)
def test_old_resumed_and_new_shards_of_one_plan_merge(project, kind):
    """The third shard finds the plan in a directory beside its own, and the fourth is given it."""
    project.run_old(kind, "plan", "--plan-only")
    plan = ["--plan-from", Path("plan").absolute()]
    shards = ["old/1", "resumed/2", "old/3", "new/4"]
    project.run_old(kind, shards[0], "--shard", "1/4", *plan)
    project.run_old(kind, shards[1], "--shard", "2/4", "--budget", "1ms", *plan)
    with unchanged("plan", shards[0]):
        project.run_new(kind, shards[1], "--shard", "2/4", *plan)
        sibling = sysfault(*project.argv(kind, shards[2], "--shard", "3/4"), cwd=project.directory)
        assert sibling.returncode in (0, 1), sibling.stderr
        assert str(Path(shards[0]).absolute()) in sibling.stderr
        project.run_new(kind, shards[3], "--shard", "4/4", *plan)
        output("merge", "-o", "all", *shards, status=[1])
        output("merge", "-o", "reversed", *reversed(shards), status=[1])
    project.assert_whole(kind, "all")
    project.assert_whole(kind, "reversed")


def test_judging_again_gives_what_the_release_gives(project):
    """With other filters, "cannot make sense of line 2" no longer names the line."""
    target = json.loads((INPUTS / "configured.json").read_text())
    args = ["--target", Path("target.json").absolute(), "--option=level", "--mutant=delete_value"]
    args += ["--mutant=boundary_large"]
    old, new = Path("old").absolute(), Path("new").absolute()
    Path("target.json").write_text(json.dumps(target))
    project.old("misconf", "-o", old, *args)
    shutil.copytree(old, new)
    first = outline(project.old_report(old, "jsonl"))
    project.new("misconf", "-o", new, "--rejudge", *args)
    assert outline(report(new, "jsonl")) == first

    shutil.rmtree(new)
    shutil.copytree(old, new)
    target["config"]["log2purge"].append(r"line \d+")
    Path("target.json").write_text(json.dumps(target))
    project.old("misconf", "-o", old, "--rejudge", *args)
    project.new("misconf", "-o", new, "--rejudge", *args)
    assert outline(report(new, "jsonl")) == outline(project.old_report(old, "jsonl")) != first


@pytest.mark.parametrize("kind", [*BOTH_KINDS, "server"])
def test_a_new_campaign_has_only_findings_that_the_release_knew(project, kind):
    whole = project.whole(kind)
    for form in ("known", "json"):
        Path(form).write_text(project.old("report", whole, "--format", form))
    with unchanged(whole):
        project.new(*project.argv(kind, "out", "--known", whole), status=[0])
    count = len(project.old_report(whole, "json")["findings"])
    for form in ("known", "json"):
        findings = report("out", "json", "--known", form)["findings"]
        assert [finding["standing"] for finding in findings] == ["known"] * count


def test_an_old_profile_and_the_errorload_planned_from_it(project):
    profile, planned = Path("profile.json").absolute(), Path("planned.json").absolute()
    project.old("profile", "-o", profile, "--", "./flawed", "crash")
    plan = ["plan", "--profile", profile, "--faults", "values.json", "--sample", "6", "--seed", "1"]
    project.old(*plan, "-o", planned)
    old, new = json.loads(planned.read_text()), json.loads(project.new(*plan, "-o", "-"))
    assert_kept(old["rules"], new["rules"])

    # A site's name from the profile, too, must still lead to its call.
    sites = json.loads(profile.read_text())["sites"]
    (site,) = [each for each in sites if opens_the_input(each)]
    old["rules"].append(f"inject=openat:error=EIO:site={site['site']}")
    planned.write_text(json.dumps(old))
    for run, name in ((project.old, "old"), (project.new, "new")):
        run("campaign", "-o", Path(name).absolute(), "--faults", planned, "--", "./flawed", "crash")
    trials = project.old_report("old", "jsonl")
    assert trials[-1]["verdict"] == "crash"
    kept = [{key: trial[key] for key in ("id", "rule", "verdict")} for trial in trials]
    assert_kept(kept, report("new", "jsonl"))


def test_a_campaign_of_a_built_in_target_resumes(project):
    """The database holds the target as the release had it, and the present one may differ."""
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    project.run_old("misconf-redis", "out", "-j1", "--budget", "1ms")
    project.assert_resumes("misconf-redis", "out")


def test_copies_of_the_built_in_targets_give_their_mutants(project):
    compared = 0
    for target in sorted(project.release.with_name("targets").glob("*.json")):
        args = ["misconf", "--list", "--target", target]
        old = sysfault(*args, binary=project.release)
        if old.returncode == 0:  # some have no configuration, or need what is not installed
            assert_lines_kept(old.stdout, output(*args))
            compared += 1
    assert compared
