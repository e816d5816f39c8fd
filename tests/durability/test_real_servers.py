"""Kills and power cuts on the built-in database servers."""

import json
from pathlib import Path

import pytest
from harness import ROOT, sysfault
from helpers.campaign import campaign

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]


def built_in(name):
    target = json.loads((ROOT / f"targets/{name}.json").read_text())
    del target["config"]
    return target


def crash_options(target):
    Path("target.json").write_text(json.dumps(target))
    return ["--kinds", "kill,power_cut", "--target", "target.json"]


def test_redis_with_appendfsync_always_loses_nothing_but_rejects_a_tail_of_zeros():
    target = built_in("redis")
    del target["workloads"]["everysec"]
    (finding,) = campaign("--durable", *crash_options(target), timeout=600).findings
    assert (finding["verdict"], finding["data"]["file_systems"]) == ("no_recovery", ["ext4"])


def test_redis_with_appendfsync_everysec_is_not_accused_of_its_documented_loss():
    target = built_in("redis")
    target["workloads"] = {"everysec": target["workloads"]["everysec"]}
    target["after_restart"] = [s for s in target["after_restart"] if s["of"] != "fresh writes"]
    done = campaign(*crash_options(target), timeout=600)
    assert "not_durable" in done.verdicts and not done.findings


@pytest.mark.parametrize("fsync", ["on", "off"])
def test_postgresql_loses_data_only_without_fsync(fsync):
    target = built_in("postgresql")
    target["files"]["postgresql.conf"].append(f"fsync = {fsync}")
    # The cuts after the workload and after the exit come first.
    options = ["-o", "out", "--durable", "--budget", "40s", *crash_options(target)]
    sysfault("campaign", *options, timeout=600)
    verdicts = json.loads(sysfault("report", "out", "--format", "json").stdout)["verdicts"]
    assert verdicts.get("no_change")
    assert bool({"data_loss", "not_durable"} & set(verdicts)) == (fsync == "off")
