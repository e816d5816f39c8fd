"""recheck finds the sites of findings in a changed program, and never calls a defect fixed."""

import json
import shutil
from pathlib import Path

import pytest
from harness import ROOT, refused, sysfault
from helpers.campaign import campaign, only, toy, write_errorload
from helpers.fixing import build_fixable, compile_c, recheck, statuses
from helpers.misconf import misconf, pick, write_app

FIXED, THERE, NOT_FOUND = "fixed", "still_there", "site_not_found"
ONLY_READS = ["--kinds=call", "--depth=1", "-P", "count"]


def contents(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def number_of(found, verdict):
    return f"#{[finding['verdict'] for finding in found.findings].index(verdict) + 1}"


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_a_finding_is_fixed_only_when_all_its_faults_are_handled():
    build_fixable(SAVES=2)
    assert campaign(*ONLY_READS, "--", "./program").kinds == [("silent_corruption", "read")]
    before = contents("out")

    build_fixable(SAVES=2, READS=1)
    (entry,) = recheck()
    assert entry["status"] == THERE
    assert "error=" in entry["was"]["rule"] and "short=" in entry["now"]["rule"]

    build_fixable(SAVES=2, READS=2)
    result = sysfault("recheck", "out", "#1")
    assert result.returncode == 0
    assert result.stdout.startswith("#1 fixed: ") and result.stdout.endswith("\n1 fixed\n")
    assert contents("out") == before

    assert "sysfault recheck" in sysfault("replay", "out", "#1").stderr
    assert "it has 1 finding" in refused("recheck", "out", "#2")
    assert "'#3'" in refused("replay", "out")
    Path("count").unlink()
    assert "No such file" in refused("recheck", "out")


@pytest.mark.unsanitized
def test_a_site_that_is_gone_or_renamed_is_not_fixed():
    build_fixable(SAVES=2)
    campaign(*ONLY_READS, "--", "./program")
    for macros, status in [
        ({"READS": 3}, NOT_FOUND),
        ({"LOAD": "fetch"}, THERE),
        ({"LOAD": "fetch", "READS": 2}, NOT_FOUND),
    ]:
        build_fixable(SAVES=2, **macros)
        assert statuses() == [status], macros


@pytest.mark.unsanitized
def test_lost_data_is_followed_to_the_temporary_file():
    build_fixable()
    loss = number_of(campaign("--kinds=kill,power_cut", "--", "./program"), "data_loss")
    for saves, fault_kind in [(1, "power_cut"), (3, "kill")]:
        build_fixable(SAVES=saves)
        (entry,) = recheck(loss)
        assert (entry["status"], entry["now"]["fault_kind"]) == (THERE, fault_kind)
    build_fixable(SAVES=2)
    assert statuses(loss) == [FIXED]


@pytest.mark.unsanitized
def test_the_order_of_lines_tells_two_allocations_of_one_function_apart():
    build_fixable(SAVES=2)
    found = campaign("--kinds=alloc", "--", "./program")
    lines = [finding["location"]["line"] for finding in found.findings]
    assert len(lines) == 2
    for checks, fixed_line in [(1, min(lines)), (2, max(lines))]:
        build_fixable(SAVES=2, CHECKS=checks)
        assert statuses() == [FIXED if line == fixed_line else THERE for line in lines]


@pytest.mark.full
@pytest.mark.parametrize("flags", [["-O2"], ["-s"], ["-static"]], ids=" ".join)
def test_every_finding_of_a_whole_campaign(flags):
    build_fixable(*flags)
    count = len(campaign("--", "./program").findings)
    assert count >= 2 and statuses() == [THERE] * count
    build_fixable(*flags, READS=2, CHECKS=3, SAVES=2)
    assert statuses() == [FIXED] * count


@pytest.mark.full
def test_a_rule_that_counts_calls_is_aimed_at_the_call_that_it_hit():
    source = """
        #include <fcntl.h>
        #include <stdio.h>
        #include <unistd.h>
        static void greet(void) { if (write(open("log", O_WRONLY | O_CREAT, 0666), "x", 1) < 0) _exit(1); }
        static void show(void) { if (write(1, "1\\n", 2) < 0) perror(""), _exit(0); }
        int main(void) { /* greet(); */ show(); }
    """  # noqa: E501
    Path("show.c").write_text(source.replace('perror(""), ', ""))
    compile_c("show.c")
    rules = write_errorload(rules=["inject=write:error=ENOSPC:when=1"])
    assert len(campaign(*rules, "--", "./program").findings) == 1
    edit("show.c", "/* greet(); */", "greet();")
    compile_c("show.c")
    assert statuses() == [THERE]
    edit("show.c", "_exit(0)", "_exit(1)")
    compile_c("show.c")
    assert statuses() == [FIXED]


@pytest.mark.full
def test_a_rule_that_no_longer_fires_is_not_fixed():
    build_fixable(SAVES=2)
    rules = write_errorload(rules=[{"rule": "inject=read:error=EIO", "paths": ["count"]}])
    campaign(*rules, "--", "./program")
    for reads, status in [(0, THERE), (1, FIXED), (3, NOT_FOUND)]:
        build_fixable(SAVES=2, READS=reads)
        assert statuses() == [status]


@pytest.mark.full
def test_a_second_fault_is_found_again_on_the_error_path():
    source = """
        #include <fcntl.h>
        #include <stdio.h>
        #include <unistd.h>
        static int fall_back(void)
        {
            FILE *file = fopen("spare", "r");
            /* check */
            return fgetc(file) == 'x';
        }
        int main(void) { return access("main", R_OK) == 0 && open("main", 0) >= 0 ? 0 : !fall_back(); }
    """  # noqa: E501
    Path("two.c").write_text(source)
    Path("main").write_text("x")
    Path("spare").write_text("x")
    compile_c("two.c")
    (finding,) = campaign("--kinds=call", "--", "./program").findings
    assert len(finding["faults"]) == 2
    compile_c("two.c", "-O1")
    assert statuses() == [THERE]
    edit("two.c", "/* check */", "if (!file) return 0;")
    compile_c("two.c")
    assert statuses() == [FIXED]


@pytest.mark.full
def test_a_condition_is_charged_to_the_defect_that_it_meets():
    source = """
        #include <stdio.h>
        #include <stdlib.h>
        static void first(void) { FILE *f = fopen("a", "w"); if (!f) exit(1); fputs("a", f); fclose(f); }
        static void second(void) { FILE *g = fopen("b", "w"); if (!g) exit(1); fputs("b", g); fclose(g); }
        int main(void) { first(); second(); }
    """  # noqa: E501
    Path("two.c").write_text(source)
    compile_c("two.c")
    found = campaign("--kinds=call,condition", "--depth=1", "--", "./program")
    paths = [finding["path"] for finding in found.findings]
    assert set(paths) == {"a", "b"}
    edit("two.c", "fclose(f);", "if (fclose(f)) exit(1);")
    compile_c("two.c")
    assert statuses() == [FIXED if path == "a" else THERE for path in paths]


@pytest.mark.full
def test_a_server():
    shutil.copy(ROOT / "tests/programs/toy_server.c", "server.c")
    compile_c("server.c")
    target = toy(start=["./program", "lose"])
    assert campaign(*only("write", "ENOSPC"), *target).findings
    compile_c("server.c", "-O1")
    assert set(statuses()) == {THERE}
    edit("server.c", '(!stored && !has(server, "lose"))', "!stored")
    compile_c("server.c")
    assert set(statuses()) == {FIXED}


@pytest.mark.full
def test_a_wrong_configuration():
    shutil.copy(ROOT / "tests/programs/configured.c", "server.c")
    compile_c("server.c")
    found = misconf(*write_app(program="./program"), *pick("slots"))
    crash = number_of(found, "crash")
    assert statuses(crash) == [THERE]
    check = 'if (settings.slots <= 0)\n\t\treturn fputs("slots must be above 0\\n", stderr), 1;\n'
    edit("server.c", "if (!settings.slots)", check + "\tif (!settings.slots)")
    compile_c("server.c")
    assert statuses(crash) == [FIXED]


SCRIPTS = {
    "python": (
        ["/usr/bin/python3", "script"],
        "def show():\n    try:\n        print(open('in').read())\n"
        "    except OSError:\n        pass\n\nshow()\n",
        ("pass", "raise"),
    ),
    "bash": (["bash", "script"], "cat in\necho done\n", ("cat in", "cat in || exit")),
}


@pytest.mark.full
@pytest.mark.parametrize("language", SCRIPTS)
def test_a_script_whose_lines_have_moved(language):
    command, script, cure = SCRIPTS[language]
    Path("in").write_text("text\n")
    Path("script").write_text(script)
    (finding,) = campaign(*only("openat", "EIO"), "-P", "in", "--", *command).findings
    Path("script").write_text("# A comment.\n\n" + script)
    (entry,) = recheck()
    assert entry["status"] == THERE
    assert entry["now"]["location"]["line"] == finding["location"]["line"] + 2
    edit("script", *cure)
    assert statuses() == [FIXED]


@pytest.mark.unsanitized
def test_a_campaign_without_findings_has_nothing_to_recheck():
    campaign(*only("write", "ENOSPC"), "--", "echo", "x")
    assert json.loads(sysfault("recheck", "--json", "out").stdout)["findings"] == []
    assert "belongs to no finding" in refused("recheck", "out", "1")


TWO_READERS = r"""
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static void give_up(void) { *(volatile int *)0 = 0; }

int main(void)
{
	int fd = open("count", O_RDONLY);
	char bytes[3] = "--";

	if (fd < 0)
		return 1;
	if (pread(fd, bytes, 1, 0) != 1)
		give_up();
	for (int i = 0; i < 2; i++) {
		if (read(fd, bytes + i, 1) == 1)
			continue;
		if (!i)
			return 1;
		SECOND;
	}
	puts(bytes);
}
"""


def test_a_harmless_call_does_not_vouch_for_one_whose_harm_is_another_findings():
    Path("count").write_text("41")
    Path("readers.c").write_text(TWO_READERS)
    compile_c("readers.c", "-DSECOND=")
    found = campaign(*ONLY_READS, "--", "./program")
    compile_c("readers.c", "-DSECOND=give_up()")
    assert statuses(number_of(found, "silent_corruption")) == [THERE]
