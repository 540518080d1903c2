"""Headless Chromium, driven over the DevTools protocol's pipe, for tests and benchmarks."""

from __future__ import annotations

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = (
    "--headless --remote-debugging-pipe --disable-gpu --disable-dev-shm-usage --no-first-run "
    "--no-startup-window --renderer-process-limit=1 "
    "--disable-background-networking --disable-component-update --disable-extensions "
    # A frame then answers in the session of its page, and no address bar is rendered.
    "--disable-features=IsolateSandboxedIframes,WebUIOmniboxPopup,WebUIOmniboxAimPopup "
    "--no-sandbox"  # Chromium's own does not start as root, as in a container.
)


class Browser:
    """One browser with one tab. `events` has all that the tab reported since `open`."""

    def __init__(self, width: int = 1440, height: int = 900) -> None:
        self._profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # Chromium reads commands from descriptor 3, and answers on 4.
        launcher = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", str(CHROMIUM)]
        self._process = subprocess.Popen(
            [*launcher, *_FLAGS.split(), f"--user-data-dir={self._profile.name}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._unread, self._sent, self._address = b"", 0, "about:blank"
        self._session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        tab = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **tab, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.send(f"{domain}.enable")
        size = {"width": width, "height": height}
        self.send("Emulation.setDeviceMetricsOverride", **size, deviceScaleFactor=1, mobile=False)
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.prefer("light")

    def close(self) -> None:
        """End the browser, which it does when its pipe closes."""
        self._process.communicate(timeout=30)
        self._profile.cleanup()

    def send(self, method: str, **parameters: object) -> Any:
        """Run a command of the protocol, and return its result."""
        assert self._process.stdin
        self._sent += 1
        command = {"id": self._sent, "method": method, "params": parameters} | self._session
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != self._sent:
            self.events.append(message)
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._unread:
            if not (more := self._process.stdout.read1()):  # type: ignore[attr-defined]
                raise RuntimeError("Chromium has ended.")
            self._unread += more
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def prefer(self, scheme: str) -> None:
        """Act as a system that is set to "light" or "dark", and to no animations."""
        wishes = {"prefers-color-scheme": scheme, "prefers-reduced-motion": "reduce"}
        features = [{"name": name, "value": value} for name, value in wishes.items()]
        self.send("Emulation.setEmulatedMedia", features=features)

    def open(self, page: Path, fragment: str = "") -> None:
        """Load a file anew."""
        self.events.clear()
        self._address = f"{page.as_uri()}?{self._sent}"  # A new query, or it would only scroll.
        self.send("Page.navigate", url=self._address + fragment)
        self.wait("document.readyState === 'complete'")

    def evaluate(self, expression: str, **where: object) -> Any:
        """The value of some JavaScript, once it has one."""
        options = {"returnByValue": True, "awaitPromise": True} | where
        answer = self.send("Runtime.evaluate", expression=expression, **options)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{answer['result'].get('description')} {self.complaints()}")
        return answer["result"].get("value")

    def wait(self, condition: str, **where: object) -> None:
        """Until some JavaScript is true, for half a minute at most."""
        self.evaluate(
            f"""(async () => {{
              for (const end = Date.now() + 30000; !({condition}); ) {{
                if (Date.now() > end) throw Error("timed out");
                await new Promise((resume) => setTimeout(resume, 5));
              }}
            }})()""",
            **where,
        )

    def complaints(self) -> list[str]:
        """Exceptions, whatever went to the console, and requests for anything but the page."""
        reports = "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"
        found = [str(event["params"]) for event in self.events if event.get("method") in reports]
        sent = [e["params"] for e in self.events if e.get("method") == "Network.requestWillBeSent"]
        addresses = [request["request"]["url"] for request in sent]
        own = self._address, "data:", "blob:"
        return found + [address for address in addresses if not address.startswith(own)]

    def mouse(self, action: str, x: float, y: float, **more: object) -> None:
        """`action` is "Pressed", "Released", "Moved" or "Wheel"."""
        self.send("Input.dispatchMouseEvent", type=f"mouse{action}", x=x, y=y, **more)

    def middle(self, selector: str) -> tuple[float, float]:
        """Where the first element that matches is."""
        box = self.evaluate(
            f"""{{
              const found = document.querySelector({json.dumps(selector)});
              if (found instanceof HTMLElement) found.scrollIntoView({{ block: "nearest" }});
              found.getBoundingClientRect().toJSON();
            }}"""
        )
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, selector: str, times: int = 1) -> None:
        """With the mouse, so that whatever lies over the element gets the click instead."""
        x, y = self.middle(selector)
        for count in range(1, times + 1):
            for action in "Pressed", "Released":
                self.mouse(action, x, y, button="left", clickCount=count)

    def press(self, *keys: str) -> None:
        """Keys by their names in JavaScript, such as "f" or "Enter"."""
        for key in keys:
            code = {"windowsVirtualKeyCode": {"Tab": 9, "Enter": 13}.get(key, 0)}
            for action in "rawKeyDown", "keyUp":
                self.send("Input.dispatchKeyEvent", type=action, key=key, **code)

    def type(self, text: str) -> None:
        """Into the field that has the focus."""
        self.send("Input.insertText", text=text)
