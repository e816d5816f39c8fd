"""Calls access("/probe/LABEL") from many kinds of frame, and notes its own view of each stack.

It runs on CPython 3.9 and later. Each line of probes.jsonl is a label and its frames, in JSON.
"""

import asyncio
import json
import os
import runpy
import sys
import threading

HOT = 80  # rounds, enough for the interpreter to specialize the code
THREADS = 4
NOTES = os.open("probes.jsonl", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)


def probe(label):
    """The path to try. The caller does so on the line that calls this."""
    frames, frame = [], sys._getframe(1)
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        frames.append([code.co_filename, name, frame.f_lineno])
        frame = frame.f_back
    os.write(NOTES, json.dumps([label, frames]).encode() + b"\n")
    return f"/probe/{label}"


def touch(label):
    os.access(probe(label), os.F_OK)


class Hot:
    def __init__(self):
        touch("init")

    def __getitem__(self, label):
        touch(label)

    @property
    def attribute(self):
        touch("property")

    def method(self, label):
        touch(label)

    def __enter__(self):
        touch("enter")

    def __exit__(self, *_):
        touch("exit")


def generate(label):
    for _ in range(2):
        yield touch(label)


def delegate():
    yield from generate("yield-from")


def run_hot():
    hot = Hot()
    hot["subscript"]
    _ = hot.attribute
    hot.method("method")
    hot.method(label="keyword")
    hot.method(*["star"])
    touch("left"), touch("right")
    sorted(["builtin"], key=touch)
    [touch(label) for label in ["comprehension"]]
    for _ in generate("generator"):
        pass
    for _ in delegate():
        pass
    with hot:
        pass


def run_threads():
    """Each waits in its own frames while the others make their calls."""
    barrier = threading.Barrier(THREADS)

    def descend(number, depth):
        if depth:
            return descend(number, depth - 1)
        barrier.wait()
        touch(f"thread{number}")
        barrier.wait()

    threads = [threading.Thread(target=descend, args=(n, n)) for n in range(THREADS)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


async def sleep_and_touch(label):
    await asyncio.sleep(0)
    touch(label)


async def stream():
    yield await sleep_and_touch("async-generator")


async def run_tasks():
    await asyncio.gather(sleep_and_touch("task"), asyncio.to_thread(touch, "pool"))
    await sleep_and_touch("await")
    async for _ in stream():
        pass


def fork(label):
    child = os.fork()
    if not child:
        touch(label)
        os._exit(0)
    os.waitpid(child, 0)


def run_forks():
    fork("child")
    thread = threading.Thread(target=fork, args=["child-of-thread"])
    thread.start()
    thread.join()


def run_source(source, file):
    exec(compile(source, file, "exec"), {"touch": touch})


def run_generated():
    for number, name in enumerate(["größe", "読む", "𠮷田"]):
        run_source(f"def {name}(): touch('name{number}')\n{name}()", f"/{name}/{name}.py")
    run_source("touch('string')", "<string>")
    # These take each other's addresses.
    for number in range(10, 30):
        run_source(f"touch('reused{number}')", f"/reused{number}.py")
    # Line tables have other forms for long steps, steps back and late columns.
    padding = "x = [" + "len(''), " * 300 + "]"
    run_source(f"{padding}; touch('wide')" + "\n" * 700 + "touch('far')", "/long.py")
    run_source("touch(" + "\n" * 300 + "str('back'))", "/back.py")
    with open("relative.py", "w") as file:
        file.write("touch('relative')")
    runpy.run_path("relative.py", {"touch": touch})


def main():
    for _ in range(HOT):
        run_hot()
    run_threads()
    asyncio.run(run_tasks())
    run_forks()
    run_generated()


if __name__ == "__main__":
    main()
