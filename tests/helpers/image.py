"""Building container images from local files, with no runtime and no registry."""

import gzip
import hashlib
import io
import json
import platform
import re
import shutil
import subprocess
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
COMPRESSORS = {
    "": lambda data: data,
    "gzip": lambda data: gzip.compress(data, 1),
    "zstd": lambda data: subprocess.check_output(["zstd", "-1c"], input=data),
}


def entry(name, kind=tarfile.REGTYPE, data=b"", **fields):
    info = tarfile.TarInfo(name)
    info.type, info.size, info.mode, info.mtime = kind, len(data), 0o755, 1_000_000_000
    for key, value in fields.items():
        setattr(info, key, value)
    return info, data


def file(name, content="", **fields):
    return entry(name, data=content.encode() if isinstance(content, str) else content, **fields)


def folder(name, **fields):
    return entry(name, tarfile.DIRTYPE, **fields)


def symlink(name, target):
    return entry(name, tarfile.SYMTYPE, linkname=target)


def hard_link(name, target):
    return entry(name, tarfile.LNKTYPE, linkname=target)


def program(name, source):
    """A program of this machine, and its libraries."""
    listing = subprocess.run(["ldd", source], capture_output=True, text=True).stdout
    libraries = re.findall(r"(/\S+) \(0x", listing)
    return [file(name, Path(source).read_bytes())] + [
        file(library, Path(library).read_bytes()) for library in libraries
    ]


def busybox():
    applets = "sh cat chmod echo env find httpd id ln ls mkdir pwd sort stat tr wc".split()
    links = [symlink(f"bin/{applet}", "busybox") for applet in applets]
    return [*program("bin/busybox", shutil.which("busybox")), *links]


def tar(entries):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for info, data in entries:
            archive.addfile(info, io.BytesIO(data))
    return packed.getvalue()


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


class Image:
    """Each layer is a list of entries. The keywords are those of the OCI configuration."""

    def __init__(self, *layers, architecture=ARCHITECTURE, **config):
        self.layers = [tar(layer) for layer in layers]
        self.platform = {"os": "linux", "architecture": architecture}
        rootfs = {"type": "layers", "diff_ids": [digest(layer) for layer in self.layers]}
        self.config = json.dumps({**self.platform, "config": config, "rootfs": rootfs}).encode()
        self.id = digest(self.config)

    def save(self, path="app.tar", compression=""):
        """As an OCI archive."""
        layout = Layout()
        return layout.save(path, layout.manifest(self, compression))


@dataclass
class Layout:
    blobs: list = field(default_factory=list)

    def blob(self, kind, data):
        self.blobs.append(file(f"blobs/{digest(data).replace(':', '/')}", data))
        media = f"application/vnd.oci.image.{kind}"
        return {"mediaType": media, "digest": digest(data), "size": len(data)}

    def manifest(self, image, compression=""):
        kind = f"layer.v1.tar+{compression}".rstrip("+")
        layers = [self.blob(kind, COMPRESSORS[compression](layer)) for layer in image.layers]
        config = self.blob("config.v1+json", image.config)
        manifest = {"schemaVersion": 2, "config": config, "layers": layers}
        described = self.blob("manifest.v1+json", json.dumps(manifest).encode())
        return described | {"platform": image.platform}

    def index(self, *manifests):
        index = {"schemaVersion": 2, "manifests": manifests}
        return self.blob("index.v1+json", json.dumps(index).encode())

    def save(self, path, *manifests):
        index = json.dumps({"schemaVersion": 2, "manifests": manifests})
        marker = file("oci-layout", '{"imageLayoutVersion": "1.0.0"}')
        Path(path).write_bytes(tar([*self.blobs, marker, file("index.json", index)]))
        return path


def docker_archive(images):
    """What `docker save` wrote before version 25, from names and their images."""
    entries, manifest = [], []
    for number, (name, image) in enumerate(images.items()):
        layers = [f"{number}-{index}/layer.tar" for index in range(len(image.layers))]
        entries += [*map(file, layers, image.layers), file(f"{number}.json", image.config)]
        manifest.append({"Config": f"{number}.json", "RepoTags": [name], "Layers": layers})
    return tar([*entries, file("manifest.json", json.dumps(manifest))])
