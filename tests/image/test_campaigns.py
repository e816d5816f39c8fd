"""Campaigns on images."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from harness import PROGRAMS, refused, sysfault, validate
from helpers.campaign import FLAWED, campaign, only, toy
from helpers.image import Image, busybox, file, folder, program, symlink

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
ACCOUNTS = [
    file("etc/passwd", "root:x:0:0::/root:/bin/sh\nshop:x:4100:4200::/home/shop:/bin/sh\n"),
    file("etc/group", "shop:x:4200:\naudio:x:4300:other,shop\nvideo:x:4400:\n"),
]
OPENS = ["--kinds=call", "--depth=1", "-P", "in"]


def said_by(*args, **options):
    """What a command prints. It has to fail, so that sysfault shows that."""
    said = refused("profile", "-o", "profile.json", *args, **options)
    assert "exit status 9" in said, said
    return re.search(r"<(.*)>", said.partition("exit status 9")[2], re.S)[1]


def telling(words):
    return ["sh", "-c", f'echo "<{words}>" >&2; exit 9', "sh"]


def write_target(**keys):
    target = {"format": "sysfault-target", "version": 1, **keys}
    validate(target, "target")
    Path("target.json").write_text(json.dumps(target))
    return ["--target", "target.json"]


def flawed(flaw, *more, **config):
    files = [*program("app/flawed", FLAWED), file("data/in", "some text\n"), *more]
    return Image(files, **{"Cmd": ["/app/flawed", flaw], "WorkingDir": "/data", **config})


def test_the_image_gives_the_command_the_environment_and_the_folder(monkeypatch):
    monkeypatch.setenv("MINE", "private")
    words = "$*|$A|$B|$MINE|$HOME|$(pwd)"
    config = {"Cmd": ["a", "b"], "Env": ["A=1", "B=x=y"], "WorkingDir": "/not/yet"}
    image = Image(busybox(), ACCOUNTS, Entrypoint=telling(words), **config).save()
    assert said_by("--image", image) == "a b|1|x=y||/root|/not/yet"
    assert said_by("--image", image, "--", "c") == "c|1|x=y||/root|/not/yet"
    changed = write_target(image=image, env={"A": "2"}, folder="/bin", start=["d"])
    assert said_by(*changed) == "d|2|x=y||/root|/bin"
    assert said_by(*write_target(image=image, entrypoint=telling("$#"))) == "0"
    hosts = telling("$(cat /proc/sys/kernel/hostname /etc/hosts)")
    assert "127.0.0.1\tlocalhost" in said_by(
        *write_target(image=image, entrypoint=[], start=hosts)
    ).replace("\\t", "\t")


@needs_root
@pytest.mark.parametrize(
    ("user", "ids"),
    [
        ("shop", "4100 4200 4300 /home/shop"),
        ("4100", "4100 4200 4300 /home/shop"),
        ("shop:video", "4100 4400 /home/shop"),
        ("77", "77 0 /"),
        ("77:88", "77 88 /"),
    ],
)
def test_the_user_is_the_images_own(user, ids):
    command = telling("$(id -u) $(id -G) $HOME $(stat -c %u .)")
    image = Image(busybox(), ACCOUNTS, Cmd=command, User=user, WorkingDir="/bin").save()
    assert said_by("--image", image) == f"{ids} 0"


@needs_root
def test_a_user_that_is_only_a_number_gets_a_name():
    image = Image(busybox(), ACCOUNTS, Cmd=telling("$(id -un)"), User="77:88").save()
    assert said_by("--image", image) == "sysfault"


def test_without_root_the_caller_has_a_name_in_the_image(unprivileged, monkeypatch):
    monkeypatch.chdir(unprivileged["cwd"])
    monkeypatch.setenv("SYSFAULT_CACHE", "cache")
    image = Image(busybox(), ACCOUNTS, Cmd=telling("$(id -un) $HOME"), User="shop").save()
    assert said_by("--image", image, **unprivileged) == "sysfault /home/shop"


@pytest.mark.parametrize(
    ("config", "keys", "complaint"),
    [
        ({}, {}, "has no command to run"),
        ({"Cmd": ["x"], "User": "daemon"}, {}, 'no user "daemon" in the image\'s /etc/passwd'),
        ({"Cmd": ["ls"]}, {}, "ls: command not found"),
        ({"Cmd": ["x"]}, {"root": "."}, "line 1: image: image and root exclude each other"),
        ({"Cmd": ["x"]}, {"prepare": "true"}, "prepare: the working directory is /"),
        ({"Cmd": ["x"]}, {"image_id": "sha256:" + "0" * 64}, "it has changed"),
    ],
)
def test_what_cannot_run_is_refused(config, keys, complaint):
    target = write_target(image=Image([], **config).save(), **keys)
    assert complaint in refused("campaign", "-o", "out", *target)


def test_a_finding_has_the_images_own_lines():
    done = campaign("--image", flawed("crash").save(), *OPENS)
    (finding,) = done.findings
    assert finding["verdict"] == "crash"
    assert finding["location"]["file"].endswith("flawed.c")


def test_errorloads_are_tried_on_an_image():
    image = flawed("read").save()
    done = campaign("--image", image, *only("read", "EIO"))
    assert done.kinds == [("silent_corruption", "read")]
    Path("configs").mkdir()
    # The dynamic loader makes the first call.
    config = {"id": "read_2", "faults": ["inject=read:error=EIO:when=2..2"]}
    Path("configs/read_2.json").write_text(json.dumps({"syslog_monitor_config": config}))
    done = campaign("--image", image, "--faults", "configs", directory="second")
    assert [trial["verdict"] for trial in done.trials] == ["silent_corruption"]


@pytest.mark.unsanitized
def test_a_campaign_keeps_to_its_image(cache):
    first, fixed = flawed("crash"), flawed("")
    arguments = ["--image", first.save(), *OPENS]
    trial = next(t["id"] for t in campaign(*arguments).trials if t["verdict"] == "crash")
    fixed.save()
    said = refused("campaign", "-o", "out", *arguments)
    assert f"has changed from {first.id[:19]} to {fixed.id[:19]}" in said
    assert campaign(*arguments, "--image-id", first.id).verdicts >= {"crash"}
    assert "crash" in sysfault("replay", "out", trial).stdout
    assert sysfault("recheck", "out").returncode == 0
    assert sysfault("recheck", "out", "--image", first.save("old.tar")).returncode == 1

    page = sysfault("report", "out", "--format", "markdown", "--finding", "#1").stdout
    printed = shlex.split(re.search(r"^sysfault (campaign .*)", page, re.M)[1])
    assert first.id in printed
    assert sysfault(*printed).returncode == 1

    shutil.rmtree(cache)
    assert f"its id is now {fixed.id[:19]}" in refused("replay", "out", trial)
    first.save()
    assert "crash" in sysfault("replay", "out", trial).stdout


def test_one_static_binary_is_enough_also_without_root(unprivileged, monkeypatch):
    """No shell, tar, /tmp, /etc or locale. The port is the exposed one, and is privileged."""
    monkeypatch.chdir(unprivileged["cwd"])
    monkeypatch.setenv("SYSFAULT_CACHE", "cache")
    files = [*program("busybox", shutil.which("busybox")), folder("www", mode=0o555)]
    Image(
        [*files, file("www/f", "é\n", mode=0o400, uid=9)],
        Entrypoint=["/busybox", "httpd", "-f"],
        ExposedPorts={"80/tcp": {}, "53/udp": {}},
        WorkingDir="/www",
    ).save()
    get = {"expect": "HTTP/1.1 200.*é\n", "error": "HTTP/1.1 [45]", "connection": "fresh"}
    target = write_target(
        image="app.tar",
        prepare=[{"run": ["/busybox", "ln", "f", "é"]}],
        ready={"send": "GET /f HTTP/1.0\r\n\r\n", **get},
        workload=[{"send": "GET /%C3%A9 HTTP/1.0\r\n\r\n", **get}],
    )
    done = campaign(*target, *only("openat", "EIO"), "-P", "é", **unprivileged)
    assert done.trials and "not_triggered" not in done.verdicts


def test_the_images_signal_stops_its_server():
    files = [*program("server", PROGRAMS / "toy_server"), folder("data"), *busybox()]
    script = "trap '' TERM; trap 'kill -9 $!; exit 0' USR1; /server '' & wait"
    config = {"Cmd": ["sh", "-c", script], "WorkingDir": "/data", "StopSignal": "SIGUSR1"}
    target = toy(image=Image(files, **config).save(), start=None, after_restart=None)
    result = sysfault("profile", "-o", "profile.json", "--timeout=20s", *target)
    assert result.returncode == 0, result.stderr


@pytest.mark.full
def test_python_frames_come_from_the_images_own_interpreter():
    """The files lie where this machine has none, and the user is not root."""
    python = Path("/usr/bin/python3").resolve()
    library = Path("/usr/lib", python.name)
    names = [*library.glob("encodings/*.py"), library / "os.py"]
    files = [
        file(f"opt/py/lib/{name.relative_to('/usr/lib')}", name.read_bytes()) for name in names
    ]
    source = "def load():\n    try:\n        return open('in').read()\n"
    source += "    except OSError:\n        return ''\nprint(load())\n"
    image = Image(
        [*program("opt/py/bin/python3", python), *files, *ACCOUNTS],
        [file("srv/app.py", source), file("srv/in", "text")],
        Cmd=["/opt/py/bin/python3", "-S", "app.py"],
        Env=["PYTHONHOME=/opt/py"],
        WorkingDir="/srv",
        User="shop",
    )
    (finding,) = campaign("--image", image.save(), *OPENS).findings
    assert finding["location"] == {"file": "/srv/app.py", "line": 3, "function": "load"}
    assert "return open(" in Path("out/report.html").read_text()


def test_an_images_server_needs_only_a_path_to_ask_for():
    files = [*busybox(), file("www/orders", "three\n")]
    config = {"Cmd": ["httpd", "-f"], "ExposedPorts": {"80/tcp": {}}, "WorkingDir": "/www"}
    arguments = ["profile", "-o", "profile.json", "--image", Image(files, **config).save()]
    assert "exposes port 80" in refused(*arguments, "--timeout=200ms")
    assert sysfault(*arguments, "--http", "/orders").returncode == 0
    assert "/www/orders" in Path("profile.json").read_text()


ENTRY_SCRIPT = """#!/bin/sh
for name in a b c; do /app/flawed crash; cat copy >$name; done
exec "$@"
"""


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "shell", ["busybox", *(pytest.param(name, marks=pytest.mark.full) for name in ("dash", "bash"))]
)
def test_an_entry_point_script_gets_no_trials(shell):
    more = [*busybox(), *program(f"bin/{shell}", f"/usr/bin/{shell}"), symlink("bin/sh", shell)]
    script = file("entry.sh", ENTRY_SCRIPT)

    def sites(*options, **config):
        image = flawed("read", *more, script, **config).save()
        result = sysfault("profile", "-o", "profile.json", "--image", image, *options)
        assert result.returncode == 0, result.stderr
        listed = json.loads(Path("profile.json").read_text())["sites"]
        return {site["site"] for site in listed if not site.get("omitted")}

    alone = sites()
    assert sites(Entrypoint=["/entry.sh"]) == alone
    assert sites("--include=runtime", Entrypoint=["/entry.sh"]) > alone
    # A script that the user names is what they want tested.
    assert len(sites("--", "/entry.sh", "/app/flawed", "read")) > len(alone)
