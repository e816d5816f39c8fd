"""Finding an image, and unpacking its layers."""

import gzip
import os
import shutil
import stat
import subprocess
import tarfile
from pathlib import Path

import pytest
from harness import SYSFAULT, refused, sysfault
from helpers.image import (
    Image,
    Layout,
    docker_archive,
    entry,
    file,
    folder,
    hard_link,
    symlink,
)

PODMAN = shutil.which("podman")
LIST = ["misconf", "--list", "--config", "/app.conf", "--image"]
ADDED = {"dev", "proc", "sys", "etc", "etc/hosts", "etc/hostname", "etc/resolv.conf", "app.conf"}


def marked(mark, *layers, **config):
    return Image([file("app.conf", f"{mark} = 1\n")], *layers, Cmd=["/app"], **config)


def mark_of(name):
    """Unpacks an image and runs nothing of it."""
    result = sysfault(*LIST, name)
    assert result.returncode == 0, result.stderr
    return result.stdout.split("\t")[0]


def unpack(cache, *layers, compression=""):
    image = marked("k", *layers)
    mark_of(image.save(compression=compression))
    return cache / image.id.removeprefix("sha256:") / "root"


def names_in(root):
    walked = (Path(top, name) for top, *lists in os.walk(root) for name in lists[0] + lists[1])
    return {str(path.relative_to(root)) for path in walked} - ADDED


@pytest.mark.parametrize("compression", ["", "gzip", "zstd"])
def test_whiteouts_remove_only_what_lower_layers_have(cache, compression):
    lower = [file(name) for name in "gone tree/a/b opaque/old opaque/sub/old same swap/x".split()]
    upper = [
        file(".wh.gone"),
        file(".wh.tree"),
        file(".wh.never"),
        file("opaque/sub/before"),
        file("opaque/.wh..wh..opq"),
        file("opaque/after"),
        file("same", "new"),
        file(".wh.same"),
        file("swap", "a file now"),
    ]
    root = unpack(cache, lower, upper, [], compression=compression)
    assert names_in(root) == set(
        "opaque opaque/sub opaque/sub/before opaque/after same swap".split()
    )
    assert (root / "same").read_text() == "new"
    assert (root / "swap").read_text() == "a file now"


def test_files_keep_their_owners_modes_times_links_and_names(cache):
    lower = [
        folder("usr/lib", mode=0o750, uid=7, gid=8),
        symlink("lib", "/usr/lib"),
        file("tool", "old", mode=0o4711, uid=5, gid=6),
        hard_link("twin", "tool"),
        hard_link("third", "/tool"),
        entry("pipe", tarfile.FIFOTYPE),
        entry("device", tarfile.CHRTYPE),
    ]
    root = unpack(cache, lower, [file("lib/é\udcff" + "x" * 120), file("third", "new")])
    assert os.listdir(root / "usr/lib") == ["é\udcff" + "x" * 120]
    assert (root / "twin").samefile(root / "tool")
    assert [(root / name).read_text() for name in ("tool", "third")] == ["old", "new"]
    assert (root / "pipe").is_fifo() and not (root / "device").exists()
    tool, directory = (root / "tool").stat(), (root / "usr/lib").stat()
    assert tool.st_mtime == 1_000_000_000
    if os.geteuid() == 0:
        assert (tool.st_uid, tool.st_gid, stat.S_IMODE(tool.st_mode)) == (5, 6, 0o4711)
        assert (directory.st_uid, stat.S_IMODE(directory.st_mode)) == (7, 0o750)
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700


def test_symlinks_lead_nowhere_outside_the_image(cache):
    outside = Path("outside").absolute()
    outside.mkdir()
    (outside / "kept").write_text("mine")
    links = [
        symlink("absolute", str(outside)),
        symlink("relative", "../" * 20 + str(outside)),
        symlink("last", f"{outside}/kept"),
        symlink("etc", str(outside)),
        symlink("dev", str(outside)),
    ]
    through = [
        file("absolute/.wh.kept"),
        file("relative/.wh..wh..opq"),
        file("absolute/one"),
        file("relative/two"),
        file("last", "theirs"),
    ]
    root = unpack(cache, links, through)
    assert os.listdir(outside) == ["kept"] and (outside / "kept").read_text() == "mine"
    assert {"one", "two", "hosts"} <= set(os.listdir(f"{root}{outside}"))
    assert not (root / "dev").is_symlink()
    linked = marked("k", links, [hard_link("twin", "absolute/kept")])
    assert "twin: cannot link it to absolute/kept" in refused(*LIST, linked.save())


@pytest.mark.parametrize(
    ("layer", "complaint"),
    [
        ([file("a/../../up")], "the name a/../../up leads out of the image"),
        ([hard_link("twin", "../config.json")], "the name ../config.json leads out"),
        ([file("a/.wh...")], "a whiteout of no file"),
        ([symlink(".", "/")], "must be a directory"),
        ([symlink("loop", "loop"), file("loop/x")], "Too many levels of symbolic links"),
    ],
)
def test_a_bad_layer_is_refused_and_leaves_nothing(cache, layer, complaint):
    said = refused(*LIST, marked("k", layer).save())
    assert "image app.tar: layer 2: " in said and complaint in said
    assert os.listdir(cache) == []


def test_a_damaged_or_foreign_file_is_refused():
    image = marked("k", [file("data", "original")])
    whole = Path(image.save()).read_bytes()
    for content, complaint in [
        (whole.replace(b"original", b"tampered"), "layer 2: its digest is sha256:"),
        (whole[:3000], "save it again"),
        (b"no archive at all" * 100, "save it again"),
        (image.layers[1], 'use "root" in a target'),
    ]:
        Path("app.tar").write_bytes(content)
        assert complaint in refused(*LIST, "app.tar")
    assert "No such file" in refused(*LIST, "./none.tar")


def test_an_index_gives_the_image_for_this_machine():
    layout = Layout()
    foreign = layout.manifest(marked("foreign", architecture="s390x"))
    attestation = layout.manifest(marked("attestation", architecture="unknown"))
    own = layout.manifest(marked("own"))
    not_pulled = own | {"digest": "sha256:" + "0" * 64}
    assert (
        mark_of(layout.save("all.tar", layout.index(foreign, not_pulled, own, attestation)))
        == "own"
    )
    assert "it is for linux/s390x, and" in refused(*LIST, layout.save("foreign.tar", foreign))
    assert "is missing from it" in refused(*LIST, layout.save("part.tar", not_pulled))


def test_docker_archives_and_layout_folders_are_read():
    images = {"docker.io/library/one:1": marked("first"), "two:latest": marked("second")}
    Path("both.tar.gz").write_bytes(gzip.compress(docker_archive(images)))
    assert "several images: docker.io/library/one:1, two:latest" in refused(*LIST, "both.tar.gz")
    assert mark_of("both.tar.gz:one:1") == "first"
    assert mark_of("docker-archive:both.tar.gz:two") == "second"
    assert "no image named three" in refused(*LIST, "both.tar.gz:three")
    with tarfile.open(marked("third").save()) as archive:
        archive.extractall("layout")
    assert mark_of("layout") == "third"


def test_an_image_is_unpacked_once_however_many_ask(cache):
    argv = [SYSFAULT, *LIST, marked("k", [file("big", os.urandom(5 << 20))]).save()]
    (cache / "work/entry/root/left-by-a-kill").mkdir(parents=True)
    cache.chmod(0o700)
    runs = [subprocess.Popen(argv, stdout=-1, stderr=-1, text=True) for _ in range(3)]
    said = "".join(run.communicate()[1] for run in runs)
    assert [run.returncode for run in runs] == [0, 0, 0], said
    assert said.count("unpacking the image") == 1
    assert [names_in(image / "root") for image in cache.iterdir()] == [{"big"}]


def pretend(tools, name, identity, archive):
    """A runtime that has one image, "app", and logs what it is asked."""
    (tools / name).write_text(
        f'#!/bin/sh\necho "$1" >>{Path("asked").absolute()}\ncase "$*" in\n'
        f'"image inspect --format {{{{.Id}}}} -- app") echo {identity};;\n'
        f'save*) /bin/cp {Path(archive).absolute()} "$3";;\n'
        "*) echo No such image >&2; exit 1;;\nesac\n"
    )
    (tools / name).chmod(0o755)


def test_docker_is_asked_to_inspect_and_save_and_never_to_pull(tools):
    assert "neither docker nor podman is installed" in refused(*LIST, "app")
    # With containerd's store, Docker's id is not the digest of the configuration.
    pretend(tools, "docker", "sha256:" + "d" * 64, marked("docker").save())
    Path("app").mkdir()
    assert mark_of("app") == mark_of("app") == "docker"
    said = refused(*LIST, "other")
    assert "docker: No such image" in said and "never pulls" in said
    assert Path("asked").read_text().split() == ["image", "save", "image", "image"]
    pretend(tools, "podman", "e" * 64, "app.tar")
    assert f"{'d' * 12} in docker, or {'e' * 12} in podman" in refused(*LIST, "app")


@pytest.mark.unsanitized
@pytest.mark.skipif(os.geteuid() != 0 or not PODMAN, reason="needs root and Podman")
def test_podman_gives_its_image_under_the_same_id(cache, tools, tmp_path_factory):
    store = tmp_path_factory.mktemp("p")
    places = f"--root={store}/root --runroot={store}/run --tmpdir={store}/tmp"
    settings = "--storage-driver=vfs --events-backend=none --cgroup-manager=cgroupfs --runtime=runc"
    podman = tools / "podman"
    podman.write_text(
        f'#!/bin/sh\nPATH=/usr/bin:/usr/sbin exec {PODMAN} {places} {settings} "$@"\n'
    )
    podman.chmod(0o755)
    image = marked("podman", [file("a"), file("b")], [file(".wh.a")])
    subprocess.run([podman, "load", "-i", image.save()], check=True, capture_output=True)
    subprocess.run([podman, "tag", image.id[7:], "shop:1"], check=True)
    assert mark_of("shop:1") == "podman"
    assert os.listdir(cache) == [image.id[7:]]
    assert names_in(cache / image.id[7:] / "root") == {"b"}
