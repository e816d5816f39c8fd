"""A real model behind a real OpenAI-compatible server, on loopback."""

import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

UNAVAILABLE = 77  # tools/small-model's exit status
STARTUP_SECONDS = 300
# A small model needs a short page, and a limit to its lists.
GEN_OPTIONS = ["--sections", "NAME,RETURN VALUE,ERRORS", "--max-values", "8", "--seed", "1"]
GEN_OPTIONS += ["--max-tokens", "400", "--jobs", "1"]


class NoModelError(Exception):
    """The server or the model cannot be had on this machine."""


def is_ready(base: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        direct.open(f"{base}/health", timeout=5).close()
    except OSError:
        return False
    return True


@contextmanager
def serve(model: str, log: Path) -> Iterator[dict[str, str]]:
    """Yields the environment for `sysfault gen`. `model` is a name for tools/small-model."""
    fetch = [str(Path(__file__).with_name("small-model")), model]
    found = subprocess.run(fetch, capture_output=True, text=True)
    if found.returncode == UNAVAILABLE:
        raise NoModelError(found.stderr.strip().splitlines()[-1])
    if found.returncode:
        raise RuntimeError(found.stderr)
    program, weights = found.stdout.splitlines()
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    argv = ["nice", program, "--model", weights, "--host", "127.0.0.1", "--port", str(port)]
    argv += ["--threads", "1", "--parallel", "1", "--ctx-size", "8192", "--api-key", "local-key"]
    base = f"http://127.0.0.1:{port}"
    deadline = time.monotonic() + STARTUP_SECONDS
    with log.open("w") as output, subprocess.Popen(argv, stdout=output, stderr=output) as server:
        try:
            while not is_ready(base):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"llama-server did not start; see {log}")
                time.sleep(0.2)
            mine = {"OPENAI_ENDPOINT": f"{base}/v1", "OPENAI_API_KEY": "local-key"}
            yield {**os.environ, **mine, "no_proxy": "127.0.0.1"}
        finally:
            server.kill()
