"""From a key press on a slider to the frame that shows its result, in Chromium."""

import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from benchmarks import fixed_answers
from benchmarks.basket_inputs import sparse
from benchmarks.harness import Cost, Row, real_data
from browser.driver import Dashboard, chromium, serving

WORK = "Slider to paint, 95th percentile"
EXAMPLES = [
    ("Routes, Helsinki", "/routes?data=helsinki", ["σ", "α₁", "α₂"]),
    ("Routes, shop", "/routes?data=shop", ["σ"]),
    ("Rules, shop", "/rules?data=shop", ["Minimum support", "Minimum confidence", "p₁", "r₄"]),
    ("Rules graph, shop", "/rules?data=shop&view=graph", ["Minimum support"]),
    ("Trade-off, shop", "/tradeoff?data=shop", ["Minimum support", "Accuracy needed", "Loss I"]),
]
# The message runs after the frame that follows the paint has been drawn.
TIMER = """() => {
  window.timed = new Promise((done) => {
    const page = veilflow.pages[document.body.dataset.page];
    document.addEventListener("keydown", ({timeStamp}) => {
      const earlier = page.number;
      document.addEventListener("painted", function shown({detail}) {
        if (!(detail.number > earlier)) return;
        document.removeEventListener("painted", shown);
        requestAnimationFrame(() => {
          const channel = new MessageChannel();
          channel.port1.onmessage = () => done(performance.now() - timeStamp);
          channel.port2.postMessage(0);
        });
      });
    }, {once: true, capture: true});
  });
}"""


def settled(dashboard):
    """Once no model is being fitted and no sweep is running."""
    expect(dashboard.shown(".fitting progress")).to_have_count(0, timeout=300_000)
    dashboard.page.wait_for_timeout(1500)
    return dashboard


def moving(dashboard, slider, steps):
    """So many steps down, and back."""
    settled(dashboard).slider(slider).focus()
    times = []
    for key in ["ArrowLeft"] * steps + ["ArrowRight"] * steps:
        dashboard.page.evaluate(TIMER)
        dashboard.page.keyboard.press(key)
        times.append(dashboard.page.evaluate("window.timed") / 1000)
        expect(dashboard.page.locator(".page.failed:visible")).to_have_count(0)
        dashboard.page.wait_for_timeout(30)
    return Cost(np.percentile(times, 95))


def moving_at(browser, address, path, slider, steps=20):
    dashboard = Dashboard(browser, address)
    dashboard.page.goto(address + path)
    expect(dashboard.summary).to_contain_text(" ", timeout=300_000)
    cost = moving(dashboard, slider, steps)
    dashboard.page.context.close()
    return cost


def examples(browser):
    with serving() as ours, serving(script=fixed_answers.SCRIPT) as fixed:
        for name, path, sliders in EXAMPLES:
            for slider in sliders:
                yield Row(
                    work=WORK,
                    case=f"{name}: {slider.replace('Loss I', 'ε')}",
                    ours=moving_at(browser, ours, path, slider),
                    peer="A fixed table",
                    theirs=moving_at(browser, fixed, path, slider),
                    least_ratio=1 / 3,
                )


def large(browser, name, files, sliders):
    with serving(*map(str, files)) as address:
        for page, slider in sliders:
            cost = moving_at(browser, address, f"/{page}", slider, steps=10)
            case = f"{page.title().replace('eoff', 'e-off')}, {name}: {slider}"
            yield Row(work=WORK, case=case, ours=cost, most_seconds=0.5)


def write_sessions(path, sessions):
    pages = np.array([f"/p{name}" for name in sessions.names])[sessions.symbols].tolist()
    ends = sessions.offsets.tolist()
    path.write_text("".join(f"{','.join(pages[a:b])}\n" for a, b in pairwise(ends)))
    return path


def rows():
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        yield from examples(browser)
        if chicago := real_data("roads/tntp/chicago-regional"):
            sliders = [("routes", "σ"), ("routes", "α₁")]
            yield from large(browser, "Chicago Regional", chicago.iterdir(), sliders)
        million = write_sessions(Path(folder, "sessions.txt"), sparse(1_000_000, 100))
        sliders = [("routes", "σ"), ("rules", "Minimum support"), ("rules", "p₁")]
        sliders += [("tradeoff", "Minimum support")]
        yield from large(browser, "a million sessions", [million], sliders)
