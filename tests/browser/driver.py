"""A real server and a real browser, and the dashboard's controls as a user reaches them."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


@contextmanager
def serving(*arguments, script="from veilflow.cli import main; main()", **options):
    """The address of a dashboard in a process of its own."""
    command = [sys.executable, "-c", script, "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, **options) as server:
        try:
            yield re.search(r"http\S+(?=/)", server.stdout.readline().decode())[0]
        finally:
            server.terminate()


def launched(playwright):
    """The system's Chromium. With Playwright's async interface, await it."""
    return playwright.chromium.launch(
        executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
        args=["--disable-background-networking", "--disable-component-update"],
    )


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield launched(playwright)


class Dashboard:
    def __init__(self, browser, address, **context):
        self.address = address
        self.page = browser.new_context(
            viewport={"width": 1280, "height": 720}, **context
        ).new_page()
        self.faults = []
        self.page.on("console", lambda note: note.type == "error" and self.faults.append(note.text))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("request", self._check_offline)

    def _check_offline(self, request):
        if not request.url.startswith((self.address, "data:", "blob:")):
            self.faults.append(f"outside request: {request.url}")

    def open(self, path="/"):
        self.page.goto(self.address + path)
        expect(self.summary).to_contain_text(re.compile(r"\w"))
        return self

    def shown(self, selector):
        return self.page.locator(f".page:visible {selector}").filter(visible=True)

    @property
    def summary(self):
        return self.shown(".summary")

    def slider(self, name):
        return self.page.get_by_role("slider", name=name)

    def box(self, name):
        return self.page.get_by_role("spinbutton", name=name)

    @contextmanager
    def dragging(self, name, pixels):
        """Holds the slider's thumb, moved sideways, until the block ends."""
        slider = self.slider(name)
        slider.scroll_into_view_if_needed()
        bar = slider.bounding_box()
        along = slider.evaluate("bar => (bar.value - bar.min) / (bar.max - bar.min)")
        x, y = bar["x"] + 7 + along * (bar["width"] - 14), bar["y"] + bar["height"] / 2
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + pixels, y, steps=6)
        yield
        self.page.mouse.up()

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label, exact=True).select_option(option)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def upload(self, *files):
        with self.page.expect_file_chooser() as chooser:
            self.shown(".open-files").click()
        with self.page.expect_response("**/upload"):
            chooser.value.set_files(files)

    def download(self, kind):
        self.shown("summary").get_by_text("Download").click()
        with self.page.expect_download() as download:
            self.press(kind)
        return download.value.path().read_bytes()

    def graph(self, expression):
        return self.page.evaluate(f"(cy => {expression})({_CYTOSCAPE})")

    def wait_for_graph(self, condition):
        self.page.wait_for_function(f"(cy => cy && {condition})({_CYTOSCAPE})")

    def tap_link(self, link):
        """Click the middle of a link's first segment."""
        script = """link => {
          const {scene, cy} = veilflow.graph, box = cy.container().getBoundingClientRect();
          const [x0, y0, x1, y1] = scene?.lines[scene.linksOf(link)[0]] ?? [];
          const [zoom, pan] = [cy.zoom(), cy.pan()];
          return x0 !== undefined &&
            [box.x + pan.x + zoom * (x0 + x1) / 2, box.y + pan.y + zoom * (y0 + y1) / 2];
        }"""
        self.page.mouse.click(*self.page.wait_for_function(script, arg=link).json_value())

    def picked_pixels(self):
        """Where the overlay is orange, once it has any."""
        return self.page.wait_for_function(_ORANGE_PIXELS).json_value()


_CYTOSCAPE = "document.getElementById('routes-graph')?._cyreg?.cy"
_ORANGE_PIXELS = """() => {
  const canvas = document.getElementById('routes-overlay');
  const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width || 1, canvas.height || 1);
  const found = [];
  for (let i = 0; i < data.length; i += 4)
    if (data[i] > 230 && data[i + 2] < 70 && data[i + 3] > 200)
      found.push([i / 4 % canvas.width, Math.floor(i / 4 / canvas.width)]);
  return found.length ? found : null;
}"""
