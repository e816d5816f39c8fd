"""What `sysfault gen` takes from manual pages, with no model."""

import json
from pathlib import Path

import pytest
from harness import refused, sysfault


def offline(*args):
    result = sysfault("gen", "--offline", "-o", "out", *args)
    assert result.returncode == 0, result.stderr
    files = Path("out/error_code/offline/run1").iterdir()
    return {path.stem: json.loads(path.read_text())["error_codes"] for path in files}


def test_shared_pages_and_references(pages):
    assert offline("--man-dir", "man") == {
        "chmod": ["EAGAIN"],
        "fchmod": ["EAGAIN"],
        "fchmodat": ["EAGAIN", "EOPNOTSUPP"],
        "read": ["EIO"],
        "readv": ["EIO"],
    }


def test_the_calls_of_a_profile(pages):
    Path("log").write_text('7 read(0, "", 1) = 0\n7 close(0) = 0\n')
    assert list(offline("--man-dir", "man", "--profile", "log")) == ["read"]


def test_pages_as_man_prints_them():
    page = (
        "ERRORS\n       EBADF  Not open.\n\n       ENOSPC, EDQUOT\n              Full.\n\nNOTES\n"
    )
    Path("close.txt").write_text(page + "       EIO\n", newline="\r\n")
    assert offline("--man-dir", ".") == {"close": ["EBADF", "ENOSPC", "EDQUOT"]}


@pytest.mark.skipif(
    not Path("/usr/share/man/man2/accept4.2.gz").exists(), reason="no manual pages are installed"
)
def test_the_installed_pages():
    errors = offline()
    assert len(errors) > 300 and errors["getpid"] == []
    assert {"EMFILE", "ECONNABORTED"} <= set(errors["accept4"])
    assert "ENOSPC" in errors["writev"] and "ENOSPC" not in errors["readv"]
    assert "EPIPE" in errors["sendmmsg"] and "ECHILD" in errors["wait4"]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--syscalls", "raed"], "read"),
        (["--syscalls", "close"], "no manual page for close"),
        (["--mode", "errors"], "none of success"),
        (["--offline", "--mode", "success"], "only error codes"),
        (["--sections", "EROS"], "no page has a section"),
        (["--price-in", "1"], "go together"),
        (["--param", "stream=true"], "cannot be set"),
        (["--man-dir", "nowhere"], "nowhere"),
    ],
)
def test_bad_options(pages, args, words):
    assert words in refused("gen", "-o", "out", "--man-dir", "man", "--dry-run", *args)


def test_a_page_that_cannot_be_read_is_an_error_and_not_a_missing_page():
    Path("pages").mkdir()
    Path("pages/read.2.gz").write_bytes(b"\x1f\x8b\x08 cut short")
    message = refused("gen", "--offline", "--man-dir", "pages", "-o", "values")
    assert "cannot read pages/read.2.gz" in message
