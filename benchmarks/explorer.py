"""The explorer's size for ResNet50, and how soon it shows and answers for 20,000 ops."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import tensorgraph as tg
from benchmarks import models
from benchmarks.layout import residual, training
from tools.browser import CHROMIUM, Browser

_OPS = 20_000
_ROUNDS = 5
_BOX = "#canvas [role=button]"


class Times(NamedTuple):
    """In seconds. `busy` is the processor time of the page, which other programs do not add to."""

    elapsed: float
    busy: float

    def __str__(self) -> str:
        return f"{1000 * self.elapsed:.0f} ms ({1000 * self.busy:.0f} busy)"


def _busy(browser: Browser) -> float:
    """The processor time of the page since it began to load."""
    metrics = browser.send("Performance.getMetrics")["metrics"]
    return next(float(each["value"]) for each in metrics if each["name"] == "TaskDuration")


def _seconds(browser: Browser, action: Callable[[], object]) -> Times:
    """From an action until the frame that shows its effect has been painted."""
    busy, start = _busy(browser), time.perf_counter()
    action()
    browser.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return Times(time.perf_counter() - start, _busy(browser) - busy)


def _load(browser: Browser, page: Path) -> None:
    browser.open(page)
    browser.wait(f"document.querySelector('{_BOX}')")


def _round(browser: Browser, page: Path) -> dict[str, Times]:
    elapsed = _seconds(browser, partial(_load, browser, page)).elapsed
    times = {"show": Times(elapsed, _busy(browser))}
    browser.press("/")
    times["search"] = _seconds(browser, partial(browser.type, "matmul 4"))
    times["reveal"] = _seconds(browser, partial(browser.press, "Enter"))
    times["click"] = _seconds(browser, partial(browser.click, _BOX))
    times["trace"] = _seconds(browser, partial(browser.press, "d"))
    assert "trace=down" in browser.evaluate("location.hash") and not browser.complaints()
    return times


def measure_answers(page: Path) -> None:
    workloads: dict[str, Callable[[int], tg.Graph]] = {
        "nested": residual,
        "flat": partial(residual, nested=False),
        "training": training,
    }
    with closing(Browser()) as browser:
        browser.send("Performance.enable", timeDomain="threadTicks")
        for name, build in workloads.items():
            graph, start = build(_OPS), time.process_time()
            tg.draw(graph, page)
            written = f"{page.stat().st_size / 1e6:.1f} MB in {time.process_time() - start:.0f} s"
            rounds = [_round(browser, page) for _ in range(_ROUNDS)]
            best = (f"{key} {min(r[key] for r in rounds)}" for key in rounds[0])
            print(f"{name}, {_OPS:,} ops: {written}; {', '.join(best)}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        page = Path(scratch, "page.html")
        tg.draw(tg.load_model(models.exported("ResNet50")), page)
        print(f"ResNet50: {page.stat().st_size / 1e6:.2f} MB (target: under 2)")
        if CHROMIUM:
            print("Targets: show within 2,000 ms; search and click within 100 ms")
            measure_answers(page)
        else:
            print("The times are skipped, as Chromium is not installed")


if __name__ == "__main__":
    main()
