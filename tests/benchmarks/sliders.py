"""From a key press on a slider to the frame that shows its result, in Chromium."""

import numpy as np

from browser.driver import Dashboard, chromium, serving

CASES = [
    ("/routes?data=helsinki", "σ"),
    ("/routes?data=helsinki", "α₁"),
    ("/routes?data=helsinki", "α₂"),
    ("/routes?data=shop", "σ"),
    ("/routes?data=figure1", "σ"),
    ("/rules?data=shop", "Minimum support"),
    ("/rules?data=shop", "Minimum confidence"),
    ("/rules?data=shop", "p₁"),
    ("/rules?data=shop", "r₄"),
    ("/rules?data=shop&view=graph", "Minimum support"),
    ("/rules?data=table1&noise=draws", "p₁"),
]
STEPS = ["ArrowLeft"] * 20 + ["ArrowRight"] * 20
# The message runs after the frame that follows the paint has been drawn.
TIMER = """() => {
  window.timed = new Promise((done) => {
    let start;
    const first = {once: true, capture: true};
    document.addEventListener("keydown", (event) => (start = event.timeStamp), first);
    document.addEventListener("painted", () => requestAnimationFrame(() => {
      const channel = new MessageChannel();
      channel.port1.onmessage = () => done(performance.now() - start);
      channel.port2.postMessage(0);
    }), {once: true});
  });
}"""


def slider_times(dashboard, slider, steps=STEPS):
    dashboard.page.wait_for_timeout(2500)
    dashboard.slider(slider).focus()
    times = []
    for key in steps:
        dashboard.page.evaluate(TIMER)
        dashboard.page.keyboard.press(key)
        times.append(dashboard.page.evaluate("window.timed"))
        dashboard.page.wait_for_timeout(30)
    return times


def main():
    print(f"{'':<52}{'median':>9}{'95th':>9}")
    with serving() as address, chromium() as browser:
        for path, slider in CASES:
            dashboard = Dashboard(browser, address).open(path)
            median, slow = np.percentile(slider_times(dashboard, slider), [50, 95])
            print(f"{path:<32}{slider:<20}{median:>6.0f} ms{slow:>6.0f} ms")
            dashboard.page.context.close()


if __name__ == "__main__":
    main()
