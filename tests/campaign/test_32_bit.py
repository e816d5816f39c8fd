"""Campaigns on 32-bit programs, beside 64-bit builds of the same source."""

import pytest
from harness import PROGRAMS, ROOT
from helpers.campaign import campaign, functions, only, toy, write_input

pytestmark = pytest.mark.x86
I386 = PROGRAMS / "i386"
NO_ALLOC = "--kinds=call,condition,kill,power_cut"
FULL = pytest.mark.full


def places(done):
    return sorted(
        (found["verdict"], found["fault_kind"], *(found.get("location") or {}).values())
        for found in done.findings
    )


@pytest.mark.parametrize(
    ("program", "flaw"),
    [
        ("flawed", "crash"),
        ("handling", "one_write"),
        *(pytest.param("flawed", flaw, marks=FULL) for flaw in ("", "read", "short", "block")),
        *(
            pytest.param("handling", flaw, marks=FULL)
            for flaw in ("blind_retry", "rename", "unchecked_heap", "restarting_handler")
        ),
    ],
)
def test_both_builds_give_the_same_findings(program, flaw, tmp_path_factory):
    write_input()
    wide = campaign(
        NO_ALLOC,
        "--durable",
        "--",
        PROGRAMS / program,
        flaw,
        directory=tmp_path_factory.mktemp("wide"),
    )
    narrow = campaign(
        NO_ALLOC,
        "--durable",
        "--",
        I386 / program,
        flaw,
        directory=tmp_path_factory.mktemp("narrow"),
    )
    assert places(narrow) == places(wide) != []
    kinds = [{trial["fault_kind"] for trial in done.trials} for done in (narrow, wide)]
    assert kinds[0] == kinds[1]


@pytest.mark.parametrize(
    "program", ["flawed", pytest.param("flawed-static", marks=pytest.mark.full_in_guest)]
)
def test_a_child_is_faulted_at_its_own_line(engine, program):
    write_input()
    command = ["sh", "-c", '"$0" read && true', I386 / program]
    done = campaign("--engine", engine, *only("read", "EIO"), "--", *command)
    [finding] = done.findings
    assert (finding["verdict"], finding["syscall"]) == ("silent_corruption", "read")
    own = [frame for frame in finding["stack"] if frame.get("file", "").endswith("flawed.c")]
    source = (ROOT / "tests/programs/flawed.c").read_text().splitlines()
    assert "read(" in source[own[0]["line"] - 1]
    assert functions(own)[-1] == "main"
    assert "vdso" not in finding["stack"][0]["module"]
    assert {trial["engine"] for trial in done.trials} == {engine}


@pytest.mark.full_in_guest
def test_a_child_without_large_file_support_can_look_at_its_files(engine):
    write_input()
    command = ["sh", "-c", '"$0" stat && true', I386 / "talking"]
    done = campaign("--engine", engine, *only("statx", "EIO"), "--", *command)
    assert done.verdicts == {"error_exit"}


def test_an_errorload_for_mmap_also_fails_mmap2():
    done = campaign(*only("mmap", "ENOMEM"), "--include", "loader", "--", I386 / "talking")
    assert {trial["syscall"] for trial in done.trials if trial["fired"]} == {"mmap", "mmap2"}


def test_what_is_not_tried_in_a_32_bit_program_is_named():
    write_input()
    done = campaign("--kinds=kill,alloc", "--", I386 / "flawed")
    assert "no allocation of flawed was failed, because it is a 32-bit program" in done.stdout


@pytest.mark.parametrize(("how", "verdict"), [("forever", "hang"), ("timer", "error_exit")])
def test_a_wait_inside_socketcall_is_a_hang_unless_a_timer_ends_it(how, verdict):
    write_input()
    done = campaign(*only("openat", "EIO"), "--", I386 / "talking", how)
    assert done.verdicts == {verdict}
    assert ("blocked in recvfrom" in done.stdout) == (verdict == "hang")


@FULL
def test_both_builds_of_a_server_give_the_same_findings(tmp_path_factory):
    found = []
    for server in PROGRAMS / "toy_server", I386 / "toy_server":
        target = toy(start=[str(server), "spin"])
        done = campaign(
            *target, *only("accept4", "EMFILE"), directory=tmp_path_factory.mktemp("out")
        )
        found.append(places(done))
    assert found[0] == found[1] != []
