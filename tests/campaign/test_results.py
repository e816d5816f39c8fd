"""Wrong results are found under varying names and inside archives, and noise is none."""

import shlex
import sys
from pathlib import Path

import pytest
from harness import PROGRAMS, sysfault
from helpers.campaign import FLAWED, campaign, only, write_errorload, write_input

NOISY = PROGRAMS / "noisy"
# It takes a read error for the end of its input.
COPY = "cat in 2>/dev/null"


@pytest.fixture(autouse=True)
def input_file(in_scratch_directory):
    write_input()


def on_read_error(script, *options):
    rules = [{"rule": "inject=read:error=EIO:when=1", "paths": ["in"]}]
    return campaign("-j1", *write_errorload(rules=rules), *options, "--", "sh", "-c", script)


def evidence_of(done):
    (finding,) = done.findings
    assert finding["verdict"] == "silent_corruption"
    return finding["evidence"]


EMPTY = "is empty, where the golden run has 790 bytes"


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (f"{COPY} > backup-$(date +%FT%T.%N).txt; true", f"backup*.*.txt {EMPTY}"),
        (f"{COPY} > part$$; true", f"part* {EMPTY}"),
        (f"{COPY} > $(mktemp); true", f"/tmp/tmp.* {EMPTY}"),
        (f"mkdir run-$$; echo a > run-$$/a; {COPY} > run-$$/b; true", f"run*/b {EMPTY}"),
        (f"{COPY} > new.$$ && mv new.$$ done-$$; true", "done* is missing"),
        (f"{COPY} > /dev/null && mkdir lock-$$; true", "lock* is missing"),
    ],
)
def test_a_result_whose_name_varies_is_compared(script, expected):
    assert evidence_of(on_read_error(script)) == expected


def test_a_right_result_whose_name_varies_is_no_finding():
    done = on_read_error(f"{COPY} > /dev/null; echo a > $(mktemp); echo b > $(mktemp)")
    assert done.verdicts == {"no_change"} and not done.report.get("not_covered")


def test_data_is_lost_if_its_backup_with_a_varying_name_is_not_whole():
    (finding,) = on_read_error(f"{COPY} > backup-$$; s=$?; rm -f in; exit $s").findings
    assert finding["verdict"] == "data_loss"
    assert '"in" is gone' in finding["evidence"] and '"backup*" is empty' in finding["evidence"]


def test_a_power_cut_blames_the_write_to_a_file_whose_name_varies():
    done = campaign("--kinds=power_cut", "--durable", "--", "sh", "-c", "echo new > copy-$$")
    (finding,) = done.findings
    assert (finding["verdict"], finding["data"]["file"]) == ("not_durable", "copy*")
    assert any('to "copy*"' in entry["text"] for entry in finding["data"]["timeline"])


ZIP = f"{shlex.quote(sys.executable)} -IS -m zipfile -c"


@pytest.mark.parametrize(
    ("packing", "expected"),
    [
        ("tar czf a.tgz r", f'a.tgz holds "r", which {EMPTY}'),
        ("tar cf a.tar r", f'a.tar holds "r", which {EMPTY}'),
        (f"{ZIP} a.zip r", f'a.zip holds "r", which {EMPTY}'),
        ("gzip -k r", f"r.gz holds data that {EMPTY}"),
        ("tar cz r", f'standard output holds "r", which {EMPTY}'),
        ("cp r r-$$; tar cf a.tar r-$$; rm r-$$", f'a.tar holds "r*", which {EMPTY}'),
        ("gzip -c r > z; tar czf a.tgz z; rm z", f'a.tgz holds "z", which holds data that {EMPTY}'),
        ("touch s; tar cf a.tar s $(test -s r && echo r); rm s", 'a.tar lacks "r"'),
        ("touch s; tar cf a.tar s $(test -s r || echo r); rm s", 'a.tar holds "r", which no'),
    ],
)
def test_an_archive_is_compared_by_its_content(packing, expected):
    assert evidence_of(on_read_error(f"{COPY} > r; {packing}; rm r")).startswith(expected)


@pytest.mark.unsanitized
def test_an_archive_too_large_to_be_kept_is_compared_by_its_content():
    script = f"{COPY} > r; head -c 5M /dev/urandom > noise; tar cf a.tar noise r; rm noise r"
    done = on_read_error(script)
    assert evidence_of(done) == f'a.tar holds "r", which {EMPTY}'


@pytest.mark.parametrize(
    ("packing", "damage"),
    [
        ("tar czf a s", "truncate -s -4 a"),
        ("tar czf a s", "truncate -s -8 a; truncate -s +8 a"),
        ("tar czf a s", "echo more >> a"),
        ("tar cf a s", "truncate -s 1024 a"),
        ("tar cf a s", "echo more >> a"),
        (f"{ZIP} a s", "truncate -s -22 a"),
    ],
)
def test_a_damaged_archive_is_wrong_though_its_files_can_be_read(packing, damage):
    done = on_read_error(f"date +%N > s; {packing}; rm s; {COPY} > /dev/null || {{ {damage}; }}")
    assert evidence_of(done).startswith(("a is damaged: ", "a has "))


def test_another_compression_of_the_same_data_is_no_finding():
    done = on_read_error(f"{COPY} > /dev/null && l=9 || l=1; seq 5000 | gzip -$l > a.gz")
    assert done.verdicts == {"no_change"}


def test_a_file_that_starts_with_zeros_is_not_taken_for_an_empty_archive():
    assert evidence_of(on_read_error(f"truncate -s 2048 image; {COPY} >> image; true"))


def test_what_cannot_be_compared_is_named():
    script = f"{COPY} > /dev/null; head -c 999 /dev/urandom | tee key; touch $(seq -f f%g-$$ $$)"
    printed = on_read_error(script).stdout
    assert "not covered: standard output differs from one golden run to the next" in printed
    assert 'not covered: "key" differs from one golden run to the next' in printed
    assert "not covered: files that only some golden runs write" in printed


@pytest.mark.unsanitized
@pytest.mark.parametrize("noise", ["elapsed", "ticks", "rate", "warning", "threads", "report"])
def test_what_a_slow_retry_changes_is_no_finding(noise):
    done = campaign(*only("read", "EIO"), "--", NOISY, f"retry,{noise}")
    assert done.findings == [] and "no_change" in done.verdicts


@pytest.mark.unsanitized
@pytest.mark.parametrize("noise", ["elapsed", "ticks", "rate", "threads", "report"])
def test_a_wrong_result_among_noise_is_found(noise):
    done = campaign(*only("read", "EIO"), "--", NOISY, noise, "flawed")
    assert "sum " in evidence_of(done)


@pytest.mark.unsanitized
def test_lines_that_a_fault_puts_in_another_order_are_a_finding():
    done = on_read_error(f"{COPY} >/dev/null || r=-r; seq 3 | sort $r")
    assert evidence_of(done).startswith('standard output has "3" in line 1')


@pytest.mark.full
def test_a_number_that_a_timeout_makes_wrong_is_no_timing():
    rules = [{"rule": "condition=disk-slow:delay=2s", "paths": ["in"]}]
    script = "timeout 1 cat in | wc -l"
    done = campaign(*write_errorload(rules=rules), "--", "sh", "-c", script)
    assert '"0" in line 1' in evidence_of(done)


@pytest.mark.parametrize(
    ("options", "hint"),
    [
        (lambda: write_errorload(rules=[{"rule": "inject=mount:error=EIO"}]), "no fault fired"),
        (lambda: only("mount", "EIO"), "the plan is empty"),
        (lambda: ["--kinds=call", "-P", "absent"], "the plan is empty"),
    ],
)
def test_a_campaign_that_tested_nothing_fails(options, hint):
    done = sysfault("campaign", "-o", "out", *options(), "--", FLAWED)
    assert done.returncode == 125 and "nothing was tested" in done.stdout
    assert f"error: nothing was tested\nsysfault: hint: {hint}" in done.stderr
    assert Path("out/report.html").exists()


def test_an_empty_shard_passes_but_a_merge_of_empty_ones_does_not():
    for shard in (1, 2):
        options = ["-o", f"shard{shard}", f"--shard={shard}/2", *only("mount", "EIO")]
        assert sysfault("campaign", *options, "--", FLAWED).returncode == 0
    merged = sysfault("merge", "-o", "out", "shard1", "shard2")
    assert merged.returncode == 125 and "nothing was tested" in merged.stderr
