"""The example checker accepts correct examples and rejects wrong or unchecked ones."""

import pytest
from harness import ROOT

from docs import examples


def block(body, info="console"):
    return f"Some text.\n\n```{info}\n{body}\n```\n"


@pytest.mark.parametrize(
    "body",
    [
        "$ true",
        "$ seq 2\n1\n2",
        "$ seq 9\n1\n...\n8\n9",
        "$ seq 2\n1\n...\n2",
        "$ echo took 12 s\ntook ... s",
        "$ echo no >&2; exit 3\nno\n[exit status 3]",
        "$ echo sysfault: working >&2; echo done\ndone",
        "$ echo kept > file\n$ cat file\nkept",
    ],
)
def test_a_correct_example_passes(body):
    assert examples.run(block(body)) == body.count("$ ")


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("$ echo 1\n2", id="wrong output"),
        pytest.param("$ echo 12\n1", id="part of a line"),
        pytest.param("$ echo 1", id="output not shown"),
        pytest.param("$ echo 1 >&2", id="standard error not shown"),
        pytest.param("$ seq 2\n1", id="extra line"),
        pytest.param("$ seq 1\n1\n2", id="missing line"),
        pytest.param("$ seq 3\n...\n3\n...\n1\n...", id="wrong order"),
        pytest.param("$ seq 3\n1...3", id="inline ellipsis across lines"),
        pytest.param("$ echo abc\na.c", id="not a regular expression"),
        pytest.param("$ false", id="failure not shown"),
        pytest.param("$ true\n[exit status 1]", id="wrong status"),
        pytest.param("$ false | cat", id="failure in a pipeline"),
        pytest.param("$ true\n$ false", id="later command"),
        pytest.param("$ echo sysfault: warning: x", id="warning not shown"),
        pytest.param("$ echo 1; echo sysfault: warning: x\n1\n...", id="warning under ellipsis"),
        pytest.param("$ echo sysfault: 1 site\nsysfault: 2 sites", id="wrong progress message"),
        pytest.param("$ echo 1; echo AddressSanitizer\n1\n...", id="sanitizer report"),
    ],
)
def test_a_wrong_example_fails(body):
    with pytest.raises(examples.ExampleError, match="the page shows"):
        examples.run(block(body))


@pytest.mark.parametrize(
    ("info", "body"),
    [
        ("sh", "true"),
        ("bash", "true"),
        ("", "$ true"),
        ("console debian12", "$ true"),
        ("console", "true"),
        ("console", "$ seq 3\n..."),
    ],
)
def test_an_example_without_an_expectation_fails(info, body):
    with pytest.raises(examples.ExampleError, match=r"no expectation|must start with"):
        examples.parse(block(body, info))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("in: Input/output error", "in: Permission denied"), ("[exit status 1]", "[exit status 2]")],
)
def test_a_mistake_in_a_real_page_fails(right, wrong):
    page = (ROOT / "docs/rules.md").read_text()
    assert right in page
    with pytest.raises(examples.ExampleError, match="the page shows"):
        examples.run(page.replace(right, wrong, 1))
