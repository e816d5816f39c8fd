"""Services that run in images of their own."""

import os
import shutil
from pathlib import Path

import pytest
from harness import refused, sysfault
from helpers.campaign import read_trials
from helpers.image import Image, busybox, file, folder
from helpers.services import error_of, trials_of, write_target

# As a database's image does, it makes its data when it first starts.
ENTRY = """#!/bin/sh
test -e made || cat /proc/sys/kernel/random/uuid > made
echo "$WORD $OWN $(id -u) $(pwd) $(cat /etc/seed)" > about
exec "$@"
"""
FETCH = "busybox wget -qO- http://"


def store(path="store.tar", word="first", **config):
    files = [file("entry", ENTRY), folder("data", uid=4100), file("etc/seed", "plain")]
    defaults = {
        "Entrypoint": ["/entry"],
        "Cmd": ["httpd", "-f", "-p", "80"],
        "Env": [f"WORD={word}"],
        "User": "4100",
        "WorkingDir": "/data",
        "ExposedPorts": {"80/tcp": {}},
    }
    return {"name": "store", "image": Image(busybox(), files, **defaults | config).save(path)}


@pytest.fixture(autouse=True)
def usual_path(tools, monkeypatch):
    monkeypatch.setenv("PATH", f"{tools}:{os.defpath}")


@pytest.mark.parametrize("as_root", [True, False], ids=["as_root", "without_root"])
def test_the_image_gives_all_settings_and_sets_itself_up_once(as_root, unprivileged, monkeypatch):
    options = {} if as_root else unprivileged
    here = Path(options.get("cwd", ".")).absolute()
    if not as_root:
        monkeypatch.setenv("SYSFAULT_CACHE", str(here / "cache"))
    service = store(str(here / "store.tar")) | {"env": {"OWN": "x"}, "files": {"/etc/seed": "own"}}
    script = f"{FETCH}127.0.0.1/about; {FETCH}127.0.0.1/made >&2"
    one, other = trials_of(
        script, service, rules=["fault=swapoff", "fault=swapon"], options=options
    )
    user = 4100 if as_root and os.geteuid() == 0 else (here / "out").stat().st_uid
    assert one["stdout"] == other["stdout"] == f"first x {user} /data own\n"
    assert one["stderr"] == other["stderr"] and len(one["stderr"]) == 37


def test_programs_in_images_find_each_service_by_its_name():
    second = store() | {"name": "copy", "port": 81, "folder": "/copy", "entrypoint": []}
    second |= {"setup": f"{FETCH}store/about > copied", "start": "httpd -f -p 81"}
    app = Image(busybox()).save()
    (trial,) = trials_of(f"{FETCH}copy:81/copied", store(), second, image=app)
    assert trial["stdout"].startswith("first ")


def test_a_campaign_keeps_to_the_image_of_a_service(cache):
    script = f"{FETCH}127.0.0.1/about"
    (trial,) = trials_of(script, store())
    shutil.rmtree(cache)
    assert sysfault("replay", "out", trial["id"]).returncode == 0
    again = ["campaign", "-o", "out", "-j1", "--faults", "load.json"]
    said = refused(*again, *write_target(script, store(word="second")))
    assert 'the service "store" had another image' in said
    earlier = said.partition('"image_id": "')[2].partition('"')[0]
    pinned = store(word="second") | {"image_id": earlier}
    assert "no fault fired" in sysfault(*again, *write_target(script, pinned)).stderr
    assert [trial["stdout"][:5] for trial in read_trials()] == ["first"]


@pytest.mark.parametrize(
    ("config", "keys", "complaint"),
    [
        ({}, {"image": "./none.tar"}, "line 1: services[0].image: ./none.tar: cannot read it"),
        ({"ExposedPorts": {}}, {}, "services[0]: a service needs an address, and its image"),
        ({"Entrypoint": [], "Cmd": []}, {}, "services[0]: the image"),
        ({"User": "ghost"}, {}, 'the service "store" failed: user: there is no user "ghost"'),
    ],
)
def test_a_service_that_its_image_cannot_run_is_refused(config, keys, complaint):
    assert complaint in error_of(store(**config) | keys)
