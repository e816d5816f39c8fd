"""
provoke.py real|healthy makes one call in each case, and prints what it and the next calls gave.
With "real", the kernel fails that call. It needs mount, network and IPC namespaces of its own.
"""

import ctypes
import errno
import fcntl
import json
import mmap
import os
import resource
import select
import signal
import socket
import struct
import subprocess
import sys
import traceback
from contextlib import suppress
from functools import partial

LIBC = ctypes.CDLL(None, use_errno=True)
LIBC.mmap.restype = LIBC.mremap.restype = LIBC.sbrk.restype = ctypes.c_long
PR_SET_NAME, SO_ATTACH_FILTER, BPF_RET, MREMAP_MAYMOVE = 15, 26, 6, 1
PAGE, NOBODY = 4096, 65534
NAMES = errno.errorcode | {errno.EOPNOTSUPP: "EOPNOTSUPP"}
CASES = {}


def outcome(function, *args):
    """The errno's name, or the result. The C library's functions are not retried after EINTR."""
    try:
        result = function(*args)
    except OSError as error:
        return NAMES[error.errno]
    return NAMES[ctypes.get_errno()] if result == -1 else repr(result)


class Trial:
    def __init__(self, name, real):
        self.name, self.real = name.encode(), real

    def due(self, function, *args):
        """The outcome of the one call that the rule's comm= lets it fail."""
        LIBC.prctl(PR_SET_NAME, self.name)
        result = outcome(function, *args)
        LIBC.prctl(PR_SET_NAME, b"provoke")
        return result

    def limit(self, kind, value):
        if self.real:
            resource.setrlimit(kind, (value, resource.getrlimit(kind)[1]))


def case(call, error, row="", **variants):
    """`row` is the table's test for the row, where the call and the error are not enough."""

    def add(function):
        CASES[f"case{len(CASES)}"] = (call, error, row, partial(function, **variants))
        return function

    return add


def connection(family=socket.AF_INET):
    if family == socket.AF_UNIX:
        return socket.socketpair()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return socket.create_connection(listener.getsockname()), listener.accept()[0]


def events(descriptor, wanted=select.POLLIN | select.POLLOUT | select.POLLRDHUP, timeout=0):
    poll = select.poll()
    poll.register(descriptor, wanted)
    return sum(found for _, found in poll.poll(timeout))


def took_sigpipe():
    return signal.sigtimedwait([signal.SIGPIPE], 0) is not None


def drop_packets(target):
    keep_nothing = ctypes.create_string_buffer(struct.pack("HBBI", BPF_RET, 0, 0, 0))
    program = struct.pack("HP", 1, ctypes.addressof(keep_nothing))
    target.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER, program)


def dead_socket(near, far):
    """What follows the error. A peer that is still there must see the end too."""
    seen = [took_sigpipe(), events(near), outcome(near.recv, 1, socket.MSG_DONTWAIT)]
    seen += [outcome(near.send, b"x"), took_sigpipe()]
    return [*seen, far.fileno() < 0 or events(far, select.POLLRDHUP, 30000) != 0]


def read(near):
    return os.read(near.fileno(), 1)


def write(near):
    return os.write(near.fileno(), b"x")


def send_quietly(near):
    return near.send(b"x", socket.MSG_NOSIGNAL)


def send_file(near):
    return os.sendfile(near.fileno(), os.open(__file__, os.O_RDONLY), 0, 1)


@case("read", "ECONNRESET", use=read)
@case("read", "ECONNRESET", use=read, family=socket.AF_UNIX)
@case("write", "ECONNRESET", use=write)
@case("sendto", "ECONNRESET", use=send_quietly)
def peer_ends_with_bytes_unread(trial, use, family=socket.AF_INET):
    near, far = connection(family)
    if trial.real:
        write(near)
        events(far, select.POLLIN, None)
        far.close()
        events(near, select.POLLHUP, None)
    return trial.due(use, near), *dead_socket(near, far)


@case("write", "EPIPE", use=write)
@case("write", "EPIPE", use=write, family=socket.AF_UNIX)
@case("sendto", "EPIPE", use=send_quietly)
@case("sendto", "EPIPE", use=send_quietly, family=socket.AF_UNIX)
@case("sendfile", "EPIPE", use=send_file)
def peer_has_closed(trial, use, family=socket.AF_INET):
    near, far = connection(family)
    if trial.real:
        far.close()
        outcome(send_quietly, near)
        events(near, select.POLLHUP, None)
    return trial.due(use, near), *dead_socket(near, far)


@case("read", "ETIMEDOUT", use=read)
@case("write", "ETIMEDOUT", use=write)
def peer_acknowledges_nothing(trial, use):
    near, far = connection()
    if trial.real:
        drop_packets(far)
        near.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1)
        write(near)
        events(near, select.POLLHUP, None)
        far.close()
    return trial.due(use, near), *dead_socket(near, far)


@case("connect", "ECONNREFUSED", blocking=True)
@case("connect", "ECONNREFUSED", blocking=False)
@case("connect", "ECONNREFUSED", "on_unix", blocking=True, family=socket.AF_UNIX)
def nobody_listens(trial, blocking, family=socket.AF_INET):
    server, near = socket.socket(family), socket.socket(family)
    server.bind("socket" if family == socket.AF_UNIX else ("127.0.0.1", 0))
    if not trial.real:
        server.listen()
    near.setblocking(blocking)
    first = trial.due(near.connect, server.getsockname())
    if blocking:
        return first, outcome(near.getpeername)
    found = events(near, timeout=None)
    error = NAMES[near.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)]
    return error, first, found, outcome(near.getpeername)


@case("connect", "ENETUNREACH", kind=socket.SOCK_STREAM)
@case("sendto", "ENETUNREACH", kind=socket.SOCK_DGRAM)
def there_is_no_route(trial, kind):
    near, address = socket.socket(type=kind), ("192.0.2.1" if trial.real else "127.0.0.1", 9)
    use = near.connect if kind == socket.SOCK_STREAM else partial(near.sendto, b"x")
    return trial.due(use, address), outcome(near.getpeername)


@case("sendto", "EAGAIN")
def the_buffer_is_full(trial):
    near, _far = connection()
    near.setblocking(False)
    with suppress(BlockingIOError):
        while trial.real:
            near.send(bytes(1 << 16))
    return trial.due(near.send, b"x"), took_sigpipe(), near.getpeername()[0]


@case("bind", "EADDRINUSE")
def the_port_is_taken(trial):
    other, own = socket.create_server(("127.0.0.1", 0)), socket.socket()
    port = other.getsockname()[1] if trial.real else 0
    return trial.due(own.bind, ("127.0.0.1", port)), own.getsockname()


@case("listen", "EADDRINUSE")
def another_listens_first(trial):
    other, own = socket.socket(), socket.socket()
    for each in other, own:
        each.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        each.bind(("127.0.0.1", other.getsockname()[1]))
    if trial.real:
        other.listen()
    return trial.due(own.listen), own.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)


def waiting_calls():
    """Each would block for ever."""
    held, wanted = (os.open("lock", os.O_RDWR | os.O_CREAT) for _ in range(2))
    lock = struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0)
    fcntl.flock(held, fcntl.LOCK_EX)
    fcntl.fcntl(held, fcntl.F_OFD_SETLK, lock)
    room = ctypes.create_string_buffer(64)
    listener = socket.create_server(("127.0.0.1", 0)).detach()
    return {
        "ppoll": (LIBC.ppoll, None, 0, None, None),
        "pselect6": (LIBC.pselect, 0, None, None, None, None, None),
        "epoll_pwait": (LIBC.epoll_pwait, LIBC.epoll_create1(0), room, 1, -1, None),
        "read": (LIBC.read, os.pipe()[0], room, 1),
        "accept": (LIBC.accept, listener, None, None),
        "flock": (LIBC.flock, wanted, fcntl.LOCK_EX),
        "fcntl": (LIBC.fcntl, wanted, fcntl.F_SETLKW, lock),
    }


@case("ppoll", "EINTR", name="ppoll", restart=True)
@case("pselect6", "EINTR", name="pselect6", restart=True)
@case("epoll_pwait", "EINTR", name="epoll_pwait", restart=True)
@case("read", "EINTR", name="read")
@case("accept", "EINTR", name="accept")
@case("flock", "EINTR", name="flock")
@case("fcntl", "EINTR", name="fcntl")
def a_signal_comes(trial, name, restart=False):
    call = waiting_calls()[name]
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.siginterrupt(signal.SIGALRM, not restart)
    if trial.real:
        signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    return (trial.due(*call),)


def mount(kind, *options):
    subprocess.run(["mount", "-t", kind, *options, kind, "there"], check=True)


def create(path, size=0):
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT)
    os.write(descriptor, bytes(size))
    return descriptor


def rename(old, new):
    return LIBC.renameat(-100, old.encode(), -100, new.encode())


def link(old, new):
    return LIBC.linkat(-100, old.encode(), -100, new.encode(), 0)


def make_directory(path):
    return LIBC.mkdirat(-100, path.encode(), 0o700)


def copy(old, new):
    return os.copy_file_range(create(old, 1), create(new), 1, 0)


@case("renameat", "EXDEV", use=rename)
@case("linkat", "EXDEV", use=link)
@case("copy_file_range", "EXDEV", use=copy)
def the_directory_is_another_mount(trial, use):
    create("old")
    if trial.real:
        mount("tmpfs")
    return trial.due(use, "old", "there/new"), os.listdir("there"), os.path.exists("old")


@case("linkat", "EPERM")
def there_are_no_hard_links(trial):
    if trial.real:
        mount("mqueue")
    os.close(os.open("there/old", os.O_CREAT))
    return trial.due(link, "there/old", "there/new"), os.listdir("there")


@case("openat", "EOPNOTSUPP")
def there_are_no_nameless_files(trial):
    if trial.real:
        mount("mqueue")
    return (trial.due(os.open, "there", os.O_TMPFILE | os.O_WRONLY),)


@case("fallocate", "EOPNOTSUPP")
def space_cannot_be_reserved(trial):
    if trial.real:
        mount("ramfs")
    file = create("there/file")
    offset, length = ctypes.c_long(0), ctypes.c_long(PAGE)
    return trial.due(LIBC.fallocate, file, 0, offset, length), os.fstat(file).st_size


@case("write", "ENOSPC", use=lambda file: os.write(file, b"x"))
@case("fallocate", "ENOSPC", use=lambda file: os.posix_fallocate(file, PAGE, 1))
@case("openat", "ENOSPC", use=lambda _: create("there/new"))
@case("mkdirat", "ENOSPC", use=lambda _: make_directory("there/new"))
@case("linkat", "ENOSPC", use=lambda _: link("there/file", "there/new"))
def the_disk_is_full(trial, use):
    if trial.real:
        mount("tmpfs", "-o", f"size={PAGE},nr_inodes=2")
    file = create("there/file", PAGE)
    return trial.due(use, file), os.listdir("there"), os.lseek(file, 0, os.SEEK_END)


@case("openat", "EACCES", use=create)
@case("mkdirat", "EACCES", use=make_directory)
def the_directory_is_anothers(trial, use):
    os.chmod("there", 0o755 if trial.real else 0o777)
    os.seteuid(NOBODY)
    return trial.due(use, "there/new"), os.listdir("there")


@case("openat", "EMFILE", use=lambda _: create("there/new"))
@case("accept4", "EMFILE", use=socket.socket.accept)
@case("pipe2", "EMFILE", use=lambda _: os.pipe())
@case("fcntl", "EMFILE", use=lambda listener: os.dup(listener.fileno()))
def descriptors_run_out(trial, use):
    listener = socket.create_server(("127.0.0.1", 0))
    client = socket.create_connection(listener.getsockname())
    events(listener, select.POLLIN, None)
    trial.limit(resource.RLIMIT_NOFILE, client.fileno() + 1)
    first = trial.due(use, listener)
    return first, os.path.exists("there/new"), events(listener)


@case("clone", "EAGAIN")
def processes_run_out(trial):
    os.setuid(NOBODY)
    trial.limit(resource.RLIMIT_NPROC, 0)
    return trial.due(lambda: os.fork() or os._exit(0)), outcome(os.wait)


def map_page(protection=mmap.PROT_READ | mmap.PROT_WRITE):
    return LIBC.mmap(None, PAGE, protection, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS, -1, 0)


@case("mmap", "ENOMEM", use=lambda _: map_page())
@case("mremap", "ENOMEM", use=lambda page: LIBC.mremap(page, PAGE, 2 * PAGE, MREMAP_MAYMOVE))
@case("brk", "ENOMEM", use=lambda _: LIBC.sbrk(16 * PAGE))
def memory_runs_out(trial, use):
    page, end = ctypes.c_void_p(map_page()), LIBC.sbrk(0)
    trial.limit(resource.RLIMIT_DATA, PAGE)
    return trial.due(use, page), LIBC.sbrk(0) - end, ctypes.string_at(page, 1).hex()


def run_apart(name, real):
    """In a process and a directory of its own."""
    if child := os.fork():
        return child
    try:
        os.makedirs(f"{sys.argv[1]}/{name}/there")
        os.chdir(f"{sys.argv[1]}/{name}")
        seen = CASES[name][-1](Trial(name, real))
        os.write(1, f"{json.dumps([name, seen])}\n".encode())
    except Exception:
        traceback.print_exc()
    os._exit(0)


if __name__ == "__main__":
    os.umask(0o022)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPIPE])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for pid in [run_apart(name, sys.argv[1] == "real") for name in CASES]:
        os.waitpid(pid, 0)
