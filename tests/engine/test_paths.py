"""-P and --except."""

import errno
import os
from pathlib import Path

import pytest
from harness import AT_FDCWD, call

EIO = -errno.EIO


@pytest.fixture(autouse=True)
def tree(in_scratch_directory):
    for name in ("data/deep/file", "data/log", "database", "other"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text("content")
    Path("link").symlink_to("data")


def access(name, directory=AT_FDCWD):
    return call("faccessat", directory, name, 0)


def keep_open(name):
    return [call("openat", AT_FDCWD, f"s={name}", os.O_RDONLY), "keep"]


def test_a_directory_covers_every_way_of_naming_what_is_under_it(run):
    hit = ["data", "data/deep/file", os.path.abspath("data/log"), "./data//deep/../new/"]
    missed = ["database", "other", "data/../other", ".", "/"]
    steps = [access(f"s={name}") for name in hit + missed]
    steps += [*keep_open("data/deep"), access("s=file", "$"), access("s=../../other", "$")]
    steps += [call("chdir", "s=data"), access("s=log")]
    results = run.steps("inject=faccessat:error=EIO", *steps, options=["-P", "data/"]).results
    assert results[:9] == [EIO] * 4 + [0] * 5
    assert results[10:] == [EIO, 0, 0, EIO]


def test_a_descriptor_matches_by_where_it_really_is(run):
    read = call("read", "$", "buffer", 1)
    steps = [*keep_open("link/log"), read, *keep_open("other"), read, "pipe", call("fsync", "$")]
    steps += [*keep_open("data/log"), call("unlinkat", AT_FDCWD, "s=data/log", 0), read]
    done = run.steps("inject=read,fsync:error=EIO", *steps, options=["-P", "link/log"])
    assert [done.results[i] for i in (1, 3, 4, 7)] == [EIO, 1, -errno.EINVAL, EIO]
    assert [fault["path"] for fault in done.faults] == [os.path.abspath("data/log")] * 2


def test_either_name_of_a_rename_matches(run):
    steps = [
        call("renameat2", AT_FDCWD, "s=other", AT_FDCWD, f"s={to}", 0) for to in ("data/x", "y")
    ]
    assert run.steps("fault=renameat2:error=EIO", *steps, options=["-P", "data"]).results == [
        EIO,
        0,
    ]


def test_except_spares_a_file_and_only_the_rest_count(run):
    steps = [access("s=data/log"), access("s=data/deep")] * 2
    options = ["-P", "data", "--except", "data/log"]
    done = run.steps("inject=faccessat:error=EIO:when=2", *steps, options=options)
    assert done.results == [0, 0, 0, EIO]


def test_a_path_crosses_mounts(run):
    steps = [*keep_open("/dev/null"), call("read", "$", "buffer", 1)]
    assert run.steps("inject=read:error=EIO", *steps, options=["-P", "/dev"]).results[1] == EIO


def test_a_name_in_an_untouched_page_matches(run):
    steps = [access("cold=data"), access("half-cold=data"), access("cold=other")]
    done = run.steps("inject=faccessat:error=EIO", *steps, options=["-P", "data"])
    assert (done.results, done.summary["unreadable"]) == ([EIO, EIO, 0], 0)


@pytest.mark.host
def test_ptrace_follows_links_as_the_call_would(run):
    Path("dangling").symlink_to("data/new")
    steps = [access(f"s={name}") for name in ("link/log", "link/new", "dangling", "link/../other")]
    steps.append(call("unlinkat", AT_FDCWD, "s=link", 0))
    done = run.steps("inject=faccessat,unlinkat:error=EIO", *steps, options=["-P", "data"])
    assert done.results == [EIO, EIO, EIO, 0, 0]


def test_patterns_match_as_in_the_shell_and_also_as_plain_names(run):
    Path("w[12]").mkdir()
    Path("data/deep/wal-1").write_text("content")
    hit = ["new.log", ".log", "a.log/under", "x/../b.log", "../data/new/wal-7", "n[0-9]?", "n1x"]
    missed = ["sub/a.log", "a.logs", "../w1/a.log", "../data/wal-7", "../data/a/b/wal-7"]
    missed += ["nax", "n1", "keep.log", "."]
    steps = [access(f"s={name}") for name in hit + missed]
    steps += [*keep_open("../data/deep/wal-1"), call("read", "$", "buffer", 1)]
    options = ["-P", "*.log", "-P", "../link/*/wal-*", "-P", "n[0-9]?", "--except", "k[!a]*"]
    done = run.steps("inject=faccessat,read:error=EIO", *steps, options=options, cwd="w[12]")
    assert [result == EIO for result in done.results] == (
        [True] * len(hit) + [False] * len(missed) + [False, True]
    )
