"""Real power cuts: a copy of a mounted loop image holds just what has reached the disk."""

import ctypes
import fcntl
import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import CLONE_NEWNS, PATIENCE, wait_until

LIBC = ctypes.CDLL(None, use_errno=True)
SYNC_FILE_RANGE_WAIT_BEFORE = 1
BTRFS_IOC_START_SYNC, BTRFS_IOC_WAIT_SYNC = 0x80089418, 0x40089416
TOOL_PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
IMAGE_SIZE = 300 << 20  # the least that XFS takes
CANARY = b"only ordinary writeback puts this on the disk\n" * 200
COPY_ATTEMPTS = 5


@dataclass(frozen=True)
class FileSystem:
    name: str  # as findings spell it
    mkfs_options: tuple = ()
    mount_options: str = "defaults"

    @property
    def type(self):
        return self.name.lower()


# The defaults of a large disk, except that the journal never commits by the clock.
FILE_SYSTEMS = [
    FileSystem(
        "ext4",
        ("-T", "default", "-E", "lazy_itable_init=0,lazy_journal_init=0"),
        "commit=300",
    ),
    FileSystem("XFS"),
    FileSystem("btrfs", mount_options="commit=300"),
]


@dataclass
class Cuts:
    """What one run left."""

    uncut: dict  # as programs saw it
    at_once: dict
    late: dict  # the journal has committed, and ordinary writeback has not begun


class Disturbed(Exception):
    """Something else made the kernel write to the disk, such as another program's sync."""


def tool(*argv):
    result = subprocess.run(
        argv,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        env={**os.environ, "PATH": TOOL_PATH},
    )
    if result.returncode:
        raise OSError(f"{argv[0]} failed: {result.stderr.strip()}")
    return result.stdout.strip()


def checked(result, name):
    if result < 0:
        raise OSError(f"{name} failed: {os.strerror(ctypes.get_errno())}")


def with_private_mounts(function, *args):
    """Calls it in a thread whose mounts other tests cannot see, and which a kill takes along."""

    def isolated():
        checked(LIBC.unshare(CLONE_NEWNS), "unshare")
        tool("mount", "--make-rprivate", "/")
        return function(*args)

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(isolated).result()


@contextmanager
def scratch_images(directory, *names):
    images = [directory / f"{name}.img" for name in names]
    try:
        yield images
    finally:
        for image in images:
            image.unlink(missing_ok=True)


def make_image(system, image):
    with image.open("wb") as file:
        file.truncate(IMAGE_SIZE)
    tool(f"mkfs.{system.type}", "-q", *system.mkfs_options, image)


@contextmanager
def mounted(system, image):
    """Unmounting also detaches the loop device."""
    root = image.with_suffix("")
    root.mkdir(exist_ok=True)
    tool("mount", "-t", system.type, "-o", f"loop,{system.mount_options}", image, root)
    try:
        yield root
    finally:
        # It is busy until the last of the killed processes has gone.
        wait_until(lambda: subprocess.run(["umount", root]).returncode == 0)


def why_unavailable(system, directory):
    """What keeps this machine from cutting the power of that file system, or None."""

    def mount_once(image):
        with mounted(system, image):
            pass

    if os.geteuid() != 0:
        return "mounting an image needs root"
    if not Path("/dev/loop-control").exists():
        return "there are no loop devices"
    if not shutil.which(f"mkfs.{system.type}", path=TOOL_PATH):
        return f"mkfs.{system.type} is not installed"
    with scratch_images(directory, "probe") as (image,):
        make_image(system, image)
        try:
            with_private_mounts(mount_once, image)
        except OSError as error:
            return f"{system.name} cannot be mounted here: {error}"
    return None


@contextmanager
def opened(path, flags=os.O_RDONLY):
    fd = os.open(path, flags)
    try:
        yield fd
    finally:
        os.close(fd)


def commit_journal(system, root):
    with opened(root / "unrelated", os.O_WRONLY | os.O_CREAT | os.O_APPEND) as fd:
        os.write(fd, b"x")
        os.fsync(fd)
        # Its fsync logs just the one file. These commit a transaction, as its timer would.
        if system.type == "btrfs":
            fcntl.ioctl(fd, BTRFS_IOC_WAIT_SYNC, fcntl.ioctl(fd, BTRFS_IOC_START_SYNC, bytes(8)))


@contextmanager
def started_writes_finished(directory):
    """
    Waits for the writes that a close or a rename has started. The files stay open meanwhile, since
    any close starts to write a file that was emptied.
    """
    whole = ctypes.c_int64(0)
    with ExitStack() as files:
        for path in filter(Path.is_file, directory.rglob("*")):
            fd = files.enter_context(opened(path))
            result = LIBC.sync_file_range(fd, whole, whole, SYNC_FILE_RANGE_WAIT_BEFORE)
            checked(result, "sync_file_range")
        time.sleep(0.1)  # a kernel thread then records where they went
        yield


def copy_disk(root, image, copy):
    """The copy shows a single moment only if nothing is written while it is made."""
    device = Path(tool("findmnt", "--noheadings", "--output", "SOURCE", root)).name

    def writes():
        """Those that are done, and those that are under way."""
        fields = Path("/sys/block", device, "stat").read_text().split()
        return int(fields[4]), int(fields[8])

    for _ in range(COPY_ATTEMPTS):
        done, _ = writes()
        tool("cp", "--sparse=always", image, copy)
        if writes() == (done, 0):
            return
    raise Disturbed("the disk was written to while it was copied")


def recover(system, image, read):
    with mounted(system, image) as root:
        if (root / "canary").exists() and (root / "canary").read_bytes() == CANARY:
            raise Disturbed("ordinary writeback had begun")
        return read(root / "work")


def cut_once(system, directory, files, running, read):
    with scratch_images(directory, "disk", "at_once", "late") as (disk, at_once, late):
        make_image(system, disk)
        with mounted(system, disk) as root:
            work = shutil.copytree(files, root / "work", symlinks=True)
            tool("sync", "--file-system", root)
            (root / "canary").write_bytes(CANARY)
            with running(work):
                copy_disk(root, disk, at_once)
                with started_writes_finished(work):
                    commit_journal(system, root)
                    copy_disk(root, disk, late)
                uncut = read(work)
        return Cuts(uncut, recover(system, at_once, read), recover(system, late, read))


def cut_power(system, directory, files, running, read):
    """
    Puts a copy of the folder `files` on a new file system, and cuts the power inside the context
    `running(copy)`. `read` describes each state of that folder. The images are made in `directory`.
    """
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return with_private_mounts(cut_once, system, directory, files, running, read)
        except Disturbed:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.5)
