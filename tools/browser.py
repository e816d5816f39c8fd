"""Headless Chromium, driven through its DevTools protocol on a pair of pipes."""

import base64
import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PATIENCE = 120  # seconds
CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))
FLAGS = """--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run
    --disable-background-networking --disable-component-update --disable-sync
    --disable-dev-shm-usage --hide-scrollbars""".split()
KEY_CODES = {"Tab": 9, "Enter": 13, " ": 32}
KEY_CODES |= {"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
COMPLAINTS = {"Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"}


class Browser:
    """One tab. It keeps what the page logged and asked for since it was opened."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.commands, self.replies = process.stdin, process.stdout.fileno()
        self.unread = b""
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def receive(self) -> dict[str, Any]:
        while b"\0" not in self.unread:
            ready, _, _ = select.select([self.replies], [], [], PATIENCE)
            if not ready or not (chunk := os.read(self.replies, 1 << 20)):
                raise RuntimeError("Chromium does not answer")
            self.unread += chunk
        text, _, self.unread = self.unread.partition(b"\0")
        message: dict[str, Any] = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **params: Any) -> Any:
        command = {"id": 1, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while "id" not in (reply := self.receive()):
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def open(
        self,
        page: Path,
        width: int = 1200,
        dark: bool = False,
        scripts: bool = True,
        *,
        height: int = 900,
        fragment: str = "",
    ) -> None:
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        if fragment:  # or the page would not be loaded again
            self.load("Page.navigate", url="about:blank")
        self.events.clear()
        self.load("Page.navigate", url=page.resolve().as_uri() + fragment)

    def load(self, method: str, **params: Any) -> None:
        earlier = len(self.events)
        self.call(method, **params)
        while not any(event["method"] == "Page.loadEventFired" for event in self.events[earlier:]):
            self.receive()

    def reload(self) -> None:
        self.load("Page.reload")

    def go(self, steps: int) -> None:
        """Back or forward, within the page."""
        self.evaluate(f"""new Promise(done => {{
            addEventListener('popstate', () => setTimeout(done), {{once: true}});
            history.go({steps}) }})""")

    def press(self, key: str) -> None:
        codes = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key]}
        text = {"Enter": "\r", " ": " "}.get(key, "")
        self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **codes)
        self.call("Input.dispatchKeyEvent", type="keyUp", **codes)

    def evaluate(self, expression: str) -> Any:
        reply = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return list(self.evaluate(f"{nodes}.map(node => node.textContent)"))

    def click(self, selector: str, containing: str = "") -> None:
        """With the mouse, so that an element which is covered or hidden cannot be clicked."""
        point = self.evaluate(f"""{{
            const node = [...document.querySelectorAll({json.dumps(selector)})]
                .find(node => node.textContent.includes({json.dumps(containing)}));
            node.scrollIntoView({{block: 'center'}});
            const box = node.getClientRects()[0];
            ({{x: box.x + box.width / 2, y: box.y + box.height / 2}}) }}""")
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)

    def type(self, selector: str, text: str) -> None:
        self.evaluate(
            f"{{ const box = document.querySelector({json.dumps(selector)});"
            " box.focus(); box.select() }"
        )
        self.call("Input.insertText", text=text)

    def screenshot(self, path: Path, top: int = 0, height: int = 0) -> None:
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        clip = {**size, "y": top, "height": height or size["height"] - top, "scale": 1}
        image = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(image["data"]))

    def complaints(self) -> list[dict[str, Any]]:
        self.evaluate("0")  # what the page said before now comes before the reply
        return [event["params"] for event in self.events if event["method"] in COMPLAINTS]

    def requests(self) -> list[str]:
        sent = [e["params"] for e in self.events if e["method"] == "Network.requestWillBeSent"]
        urls = [request["request"]["url"] for request in sent]
        return [url for url in urls if not url.startswith("data:")]


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    if not CHROMIUM:
        raise RuntimeError("chromium is not on the PATH; install it, or set CHROMIUM")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*FLAGS, f"--user-data-dir={profile}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        # The protocol's descriptors are 3 and 4.
        shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [*shell, CHROMIUM, *flags], stdin=pipe, stdout=pipe, start_new_session=True
        ) as process:
            try:
                yield Browser(process)
            finally:
                os.killpg(process.pid, signal.SIGKILL)
