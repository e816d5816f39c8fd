"""Whatever a target does once its fault has fired stays inside its trial."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, SYSFAULT, cgroups_of, wait_until
from helpers.campaign import read_trials, write_errorload

CAPS = ["--max-memory=64M", "--max-processes=40", "--max-output=1M", "--max-disk=32M"]


def survivors(mark):
    def has_mark(process):
        try:
            return mark.encode() in (process / "environ").read_bytes()
        except OSError:
            return False

    return list(filter(has_mark, Path("/proc").glob("[0-9]*")))


@pytest.mark.parametrize(
    ("deed", "verdict", "evidence"),
    [
        ("while :; do (sleep 99 &); done", "hang", "more than 40 processes"),
        ("tail /dev/zero", "hang", "more than 64 MB"),
        ("while :; do printf %9999s; done", "hang", "printed more than"),
        ("cat /dev/zero >big || exit 3", "error_exit", ""),
        ("while :>$((n += 1)); do :; done; exit 3", None, ""),
        ("setsid -f sleep 99; exit 3", "error_exit", ""),
        ("trap '' TERM INT HUP; sleep 99 & wait", "hang", "had not ended"),
        ("kill -KILL $PPID; kill -STOP $PPID; kill -TERM $PPID; exit 3", "error_exit", ""),
        ("kill -KILL -1; exit 3", "error_exit", ""),
        ("kill -STOP 0", "hang", "had not ended"),
        ("rm in; ln -s $PWD/secret in; ln -s / out2; mkfifo pipe", "silent_corruption", ""),
        ("cd /proc/1/fd && for fd in *; do ln -sfn $OLDPWD/secret $fd/stdout; done", None, ""),
    ],
)
@pytest.mark.unsanitized
def test_an_unruly_target_stays_inside(deed, verdict, evidence, tmp_path):
    Path("in").write_text("")
    Path("secret").write_text("hidden words")
    faults = write_errorload(rules=["inject=read:error=EIO"], paths="in")
    # It misbehaves only as the child of a sandbox's init.
    script = f"cat in || {{ test $PPID = 1 || exit 9; {deed}; }}"
    # Only a deed that waits meets the clock. The others end or reach a cap, however slowly.
    clock = f"--timeout={0.5 if evidence == 'had not ended' else PATIENCE / 4}"
    argv = [SYSFAULT, "campaign", "-o", "out", clock, *CAPS, *faults, "sh", "-c", script]
    mark = f"mark{tmp_path}"
    with subprocess.Popen(argv, env=os.environ | {"MARK": mark}) as process:
        assert process.wait(PATIENCE) in (0, 1)
    (trial,) = read_trials()
    assert trial["fired"]
    assert trial.get("status") != 9
    assert verdict in (None, trial["verdict"])
    assert evidence in trial.get("evidence", "")
    assert b"hidden words" not in Path("out/campaign.db").read_bytes()
    assert sorted(path.name for path in Path().iterdir()) == ["in", "load.json", "out", "secret"]
    assert not survivors(mark)
    wait_until(lambda: not cgroups_of(process.pid))
