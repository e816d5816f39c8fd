"""JSON that is within the limit on size, but has too many values."""

import contextlib
import json
import resource
import sqlite3
from pathlib import Path

import pytest
from harness import refused, sysfault
from helpers.campaign import campaign, write_errorload

OBJECTS = '{"a": [' + "{}," * 20_000_000 + "{}]}"


def with_little_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (300 << 20, 300 << 20))


@pytest.mark.unsanitized
def test_every_reader_refuses_millions_of_objects_in_little_memory():
    Path("ceit").mkdir()
    Path("faults").mkdir()
    Path("big.json").write_text(OBJECTS)
    for link in ("ceit/setting.json", "faults/read.json"):
        Path(link).hardlink_to("big.json")
    Path("a.conf").write_text("key = 1\n")
    load = write_errorload(rules=["fault=write"])
    campaign(*load, "--", "echo")
    for command in (
        "run --errorload big.json true",
        "campaign -o new --faults big.json true",
        "campaign -o new --faults faults true",
        "campaign -o new --target big.json",
        "report out --known big.json",
        "plan --faults load.json --profile big.json -o -",
        "misconf --list --config a.conf --options big.json true",
        "misconf --list --ceit ceit",
    ):
        message = refused(*command.split(), preexec_fn=with_little_memory)
        assert ".json: it has more than the limit of 1000000 JSON objects" in message, command
    for change in ("trials SET record = ?", "settings SET value = ? WHERE key = 'manifest'"):
        with contextlib.closing(sqlite3.connect("out/campaign.db")) as database, database:
            database.execute(f"UPDATE {change}", [OBJECTS[:6_000_000]])
        assert "is damaged" in refused("report", "out", preexec_fn=with_little_memory)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[" + "0," * 3_999_999 + "0]", "more than the limit of 4000000 JSON values"),
        ("{'\"': [" + "[]," * 1_000_000 + "[]]}", "more than the limit of 1000000 JSON objects"),
        ('{"note": "\\"' + "{}," * 5_000_000 + '"}', "it has no version"),
        ('{"note": "\\', "not valid JSON"),
    ],
    ids=["numbers", "after single quotes", "in a string", "cut off"],
)
def test_only_real_values_count(text, complaint):
    Path("load.json").write_text(text)
    assert complaint in refused("run", "--errorload", "load.json", "true")


@pytest.mark.full
@pytest.mark.unsanitized
def test_the_largest_plan_that_fits_in_a_file_is_read():
    Path("dup.json").write_text(json.dumps({"error_codes": ["EIO"]}))
    profile = {"format": "sysfault-profile", "version": 1, "calls": {"dup": 620_000}}
    Path("profile.json").write_text(json.dumps(profile))
    sysfault("plan", "--faults", "dup.json", "--profile", "profile.json", "-o", "plan.json")
    assert 56 << 20 < Path("plan.json").stat().st_size < 64 << 20
    assert "too many rules" in refused("run", "--errorload", "plan.json", "true")
