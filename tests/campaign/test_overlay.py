"""Files behave in the sandbox as they do outside it, with and without root."""

import json
import os
import platform
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import IN_GUEST, NOBODY, SYSFAULT, refused, sysfault, wait_until
from helpers.attach import Child
from helpers.campaign import campaign, only
from helpers.durability import losses, tree
from helpers.sandbox import output_of

pytestmark = [
    pytest.mark.also_in_guest,
    pytest.mark.skipif(os.geteuid() != 0, reason="changing the user needs root"),
]

USER, EXTRA_GROUP = 4321, 4322
KERNEL = tuple(int(number) for number in platform.release().split(".")[:2])
NEEDS_DISK = KERNEL < (6, 6)  # for the overlay's attributes
CAN_HAVE_DISK = os.environ.get("SYSFAULT_GUEST") != "guest"  # that kernel has no ext4
SHARES_TMP = CAN_HAVE_DISK or not NEEDS_DISK
USERS = ["root", *["root on an overlay"] * IN_GUEST, *["a user"] * SHARES_TMP]
USERS += ["a user with no disk"] * NEEDS_DISK
QUICK = ["-j1", "--engine=ptrace"]
RENAME = "perl -e 'rename $ARGV[0], $ARGV[1] or die $!'"  # mv would copy instead
FILES = """
mkdir -p old/deep other shared; echo 1 > old/deep/file; echo 2 > other/file; ln -s deep old/link
echo first > a; ln a b; ln a other/c; echo mine > grouped; echo ours > shared/file
"""

SCRIPTS = {
    "hard links": "echo more >> a; cat b other/c; stat -c %h a; test a -ef other/c",
    "a removed link": "echo more >> a; rm a; chmod 600 b; cat b; stat -c '%h %a' other/c",
    "devices": "echo new > old/made; du -ax old other | cut -f2 | sort; find old -xdev | sort",
    "removing": "rm -rf old; mkdir old; ls -A old; rm -r other; test ! -e other; echo gone",
    "renaming": f"{RENAME} old new; {RENAME} new/deep other/deep; find new other | sort",
    "renaming a new one": f"mkdir made; {RENAME} made other/made; {RENAME} other/made x; ls x",
    "another group": "echo 1 >> grouped; echo 2 > shared/new; rm shared/file; cat grouped shared/*",
}


@contextmanager
def disk():
    """A directory on a real file system, of which the guest has none."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        top = Path(name)
        top.chmod(0o755)
        if not (IN_GUEST and NEEDS_DISK and CAN_HAVE_DISK):
            yield top
            return
        (top / "disk").mkdir()
        script = "modprobe -a loop ext4; mkfs.ext4 -q image 128M; mount -o loop image disk"
        subprocess.run(["sh", "-ec", script], cwd=top, check=True, stdout=subprocess.DEVNULL)
        try:
            yield top / "disk"
        finally:
            subprocess.run(["umount", "-l", top / "disk"], check=True)


def as_user(top, **environment):
    options = {"user": USER, "group": USER, "extra_groups": [EXTRA_GROUP]}
    return options | {"binary": shutil.copy(SYSFAULT, top), "env": os.environ | environment}


def outside(script, options):
    options = {key: value for key, value in options.items() if key != "binary"}
    return subprocess.check_output(["sh", "-ec", script], text=True, **options)


def fill(directory, options):
    directory.mkdir()
    os.chown(directory, options.get("user", 0), options.get("group", 0))
    options = options | {"cwd": directory}
    outside(f"{FILES}chgrp -R {EXTRA_GROUP} grouped shared; chmod g+s shared", options)
    return options


@pytest.fixture(params=USERS)
def who(request, tmp_path):
    """Options for harness.sysfault, with a working directory that holds FILES."""
    with disk() as top:
        (top / "store").mkdir()
        os.chown(top / "store", USER, USER)
        store = "/nowhere" if "no disk" in request.param else str(top / "store")
        user = {} if "root" in request.param else as_user(top, TMPDIR=store, HOME="/nowhere")
        yield fill((tmp_path if "overlay" in request.param else top) / "work", user)
        wait_until(lambda: not list((top / "store").iterdir()))


@pytest.mark.full_in_guest
def test_scripts_print_what_they_print_outside(who):
    """Outside means on a plain file system: on the guest's own overlay, du omits files."""
    script = "".join(f"echo {case}:; (cd '{case}'; {text})\n" for case, text in SCRIPTS.items())
    with tempfile.TemporaryDirectory(dir="/var/tmp") as plain:
        os.chmod(plain, 0o755)
        for case in SCRIPTS:
            fill(who["cwd"] / case, who)
            fill(Path(plain, case), who)
        assert output_of(script, *QUICK, **who) == outside(script, who | {"cwd": plain})


def test_without_root_the_directories_at_the_top_can_be_moved_and_removed():
    script = f"{SCRIPTS['renaming']}; rm -rf shared; mkdir shared; ls -A shared"
    with disk() as top:
        options = fill(top / "work", as_user(top))
        assert output_of(script, *QUICK, **options) == outside(script, options)


@pytest.mark.full_in_guest
def test_a_step_of_the_set_up_can_rename_a_directory(who):
    target = {"version": 1, "start": ["cat", "moved/deep/file"]}
    target["setup"] = [{"run": f"{RENAME} old moved"}]
    (who["cwd"] / "t.json").write_text(json.dumps(target))
    done = campaign("--target", "t.json", *faults(who, "write", "ENOSPC"), **who)
    assert done.verdicts == {"error_exit"}


def faults(who, *fault):
    options = only(*fault)
    shutil.copy("load.json", who["cwd"])
    return [*options, *QUICK]


@pytest.mark.full_in_guest
def test_a_change_that_shows_only_under_another_name_is_found(who):
    script = "echo more >> a; rm a; true"
    done = campaign(
        *faults(who, "write", "ENOSPC"), "--", "sh", "-c", f"exec 2>&-; {script}", **who
    )
    (finding,) = done.findings
    assert finding["verdict"] == "silent_corruption"
    assert finding["evidence"] == "b was not changed"


@pytest.mark.full_in_guest
def test_a_change_in_a_renamed_directory_is_found_and_extracted(who):
    script = f"exec 2>&-; {RENAME} old new; echo more >> new/deep/file; echo more >> b; true"
    done = campaign(*faults(who, "write", "ENOSPC"), "--", "sh", "-c", script, **who)
    trial = min(done.trials, key=lambda trial: trial["id"])
    assert trial["verdict"] == "silent_corruption"
    assert "new/deep/file" in trial["evidence"]
    assert sysfault("replay", "out", trial["id"], "--extract", "state", **who).returncode == 1
    state = tree(who["cwd"] / "state")
    assert (state["new/deep/file"], state["new/link"]) == (b"1\n", "deep")
    assert state["a"] == state["b"] == state["other/c"] == b"first\nmore\n"
    assert "old" not in state


@pytest.mark.full_in_guest
def test_a_power_cut_keeps_the_names_of_a_file_together(who):
    check = "test ! -e a || test a -ef b; cmp b other/c"
    options = ["--kinds=power_cut", *QUICK, "--check", f"set -e; {check}"]
    done = campaign(*options, "--", "sh", "-c", "echo second > a; rm a", **who)
    assert any('"b" is empty' in finding["evidence"] for finding in losses(done))
    assert not any("check" in trial.get("evidence", "") for trial in done.trials)


@pytest.mark.full_in_guest
def test_without_root_a_file_moves_from_tmp_to_a_directory_in_it(unprivileged):
    script = f"unset TMPDIR; name=$(mktemp); echo x > $name; {RENAME} $name here || :; ls"
    with disk() as top:
        os.chown(top, NOBODY, NOBODY)
        names = output_of(script, env=os.environ | {"TMPDIR": str(top)}, **unprivileged).split()
    assert ("here" in names) == SHARES_TMP


@pytest.mark.full_in_guest
def test_without_root_the_hint_names_the_separate_file_systems():
    with disk() as top:
        options = fill(top / "work", as_user(top))
        script = f"echo x > /tmp/made-$$; {RENAME} /tmp/made-$$ here"
        message = refused("campaign", "-o", "out", "sh", "-c", script, **options)
    assert 'in perl, rename("/tmp/made-' in message
    assert "failed with EXDEV" in message
    assert "set TMPDIR" in message


@pytest.mark.full_in_guest
def test_without_root_the_hint_names_a_directory_too_large_to_move():
    with disk() as top:
        options = fill(top / "work", as_user(top))
        outside("truncate -s 1G old/large", options)
        message = refused("campaign", "-o", "out", "sh", "-c", f"{RENAME} old new", **options)
    assert f'rename("{top}/work/old") failed with EXDEV' in message
    assert ("needs Linux 6.6" if NEEDS_DISK and IN_GUEST else "too large to copy") in message


@pytest.mark.full_in_guest
def test_the_disk_limit_holds(who):
    script = "while head -c 1M /dev/zero >> large; do sleep .05; done; exit 1"
    message = refused("campaign", "-o", "out", *QUICK, "--max-disk=4M", "sh", "-c", script, **who)
    assert "raise --max-disk" in message or "it wrote more than 4 MB of files" in message


@pytest.mark.full_in_guest
def test_a_killed_campaign_leaves_no_files(who):
    """The fixture checks that."""
    options = {key: value for key, value in who.items() if key != "binary"}
    script = "rm -r old; echo x > made; exec sleep 986"
    argv = [who.get("binary", SYSFAULT), "campaign", "-o", "out", *QUICK, "sh", "-c", script]
    with Child(argv, **options):
        wait_until(lambda: subprocess.run(["pgrep", "-xf", "sleep 986"]).returncode == 0)
    assert (who["cwd"] / "old").exists()


@pytest.mark.full_in_guest
def test_extract_refuses_a_directory_that_it_cannot_list(unprivileged):
    (unprivileged["cwd"] / "closed").mkdir(0o700)
    done = campaign(*faults(unprivileged, "write", "ENOSPC"), "--", "echo", **unprivileged)
    message = refused("replay", "out", done.trials[0]["id"], "--extract", "state", **unprivileged)
    assert f"cannot read {unprivileged['cwd']}/closed: Permission denied" in message


@pytest.mark.full_in_guest
def test_a_build_directory_that_cannot_be_listed_is_an_error(unprivileged):
    top = unprivileged["cwd"]
    (top / "cargo").symlink_to(shutil.which("true"))
    (top / "Cargo.toml").touch()
    (top / "target").mkdir(0o700)
    message = refused("campaign", "-o", "out", "--", "./cargo", "test", **unprivileged)
    assert "cannot save the compiled tests" in message
    assert f"{top}/target: Permission denied" in message
