"""Two kinds of browser with the same moves: Chromium, and a script that sends the same requests.

Each tells `seen(kind, seconds, status, text)` of every answer that the server gives it.
"""

import asyncio
import json
import time

import requests

PATIENCE_SECONDS = 300
SLIDERS = {"routes": "σ", "rules": "Minimum support", "tradeoff": "Minimum support"}


def call_for(page, settings, **more):
    """The body of the request that `assets/settings.js` has Dash send."""
    sent = {"settings": settings, "number": 1, **more}
    return {
        "output": f"{page}-view.data",
        "outputs": {"id": f"{page}-view", "property": "data"},
        "inputs": [{"id": f"{page}-request", "property": "data", "value": sent}],
    }


def view_in(answer):
    (store,) = answer["response"].values()
    return store["data"]


def local_session():
    session = requests.Session()
    session.trust_env = False
    return session


class Scripted:
    def __init__(self, address, seen):
        self.address, self.seen, self.session = address, seen, local_session()

    async def _ask(self, kind, method, path, **request):
        started = time.perf_counter()
        answer = await asyncio.to_thread(
            self.session.request, method, self.address + path, timeout=PATIENCE_SECONDS, **request
        )
        self.seen(kind, time.perf_counter() - started, answer.status_code, answer.text)
        return answer

    async def _view(self, kind, page, settings, **more):
        call = call_for(page, settings, **more)
        return view_in((await self._ask(kind, "POST", "/_dash-update-component", json=call)).json())

    async def open(self):
        for path in ("/", "/_dash-layout"):
            await self._ask("page", "GET", path)

    async def upload(self, name, content):
        answer = await self._ask("upload", "POST", "/upload", files={"files": (name, content)})
        return answer.json()["key"]

    async def drag(self, page, key, steps):
        """The summary that the page ends on."""
        view = await self._view("slider", page, {"data": key}, fresh=True)
        settings = view["set"]
        for _ in range(steps):
            settings["support"] *= 0.93
            view = await self._view("slider", page, settings)
        if view.get("again"):
            # Asking again starts a comparison, which the browser then leaves behind.
            view = await self._view("slider", page, settings)
        return view["html"][f"{page}-summary"]

    async def trespass(self, key):
        return await self._view("trespass", "data", {"data": key})

    async def close(self):
        self.session.close()


class Chromium:
    def __init__(self, address, seen, browser):
        self.address, self.seen, self.browser = address, seen, browser
        self._reading = []

    async def open(self):
        context = await self.browser.new_context(viewport={"width": 1280, "height": 720})
        context.set_default_timeout(1000 * PATIENCE_SECONDS)
        self.page = await context.new_page()
        self.page.on("requestfinished", self._finished)
        self.page.on("requestfailed", lambda request: self._fault(request.failure))
        self.page.on("pageerror", self._fault)
        self.page.on("console", lambda note: note.type == "error" and self._fault(note.text))
        await self.page.goto(self.address + "/data")
        await self._settled()

    def _fault(self, text):
        self.seen("script", 0, 0, str(text))

    def _finished(self, request):
        self._reading.append(asyncio.create_task(self._read(request)))

    async def _read(self, request):
        response, seconds = await request.response(), request.timing["responseEnd"] / 1000
        if request.method == "GET":
            return self.seen("page", seconds, response.status, "")
        kind = "upload" if request.url.endswith("/upload") else "slider"
        kind = "trespass" if "trespass" in request.headers else kind
        kind = "map" if kind == "slider" and "-view.data" not in request.post_data else kind
        return self.seen(kind, seconds, response.status, await response.text())

    async def _settled(self):
        await self.page.wait_for_function(_SETTLED, polling=100)

    async def upload(self, name, content):
        file = {"name": name, "mimeType": "text/plain", "buffer": content}
        async with self.page.expect_response("**/upload") as answer:
            await self.page.set_input_files("#upload-files", file)
        key = (await (await answer.value).json())["key"]
        await self.page.wait_for_function(_SHOWS, arg=key, polling=100)
        return key

    async def drag(self, page, key, steps):
        await self.page.click(f"#{page}-link")
        await self._settled()
        if await self.page.input_value(f"#{page}-choices") != key:
            await self.page.select_option(f"#{page}-choices", key)
            await self._settled()
        slider = self.page.get_by_role("slider", name=SLIDERS[page])
        bar, mouse = await slider.bounding_box(), self.page.mouse
        x, y = bar["x"] + 0.6 * bar["width"], bar["y"] + bar["height"] / 2
        await mouse.move(x, y)
        await mouse.down()
        await mouse.move(x - 0.15 * bar["width"], y, steps=steps)
        await mouse.up()
        await self._settled()
        return await self.page.inner_text(f"#{page}-summary")

    async def trespass(self, key):
        body = json.dumps(call_for("data", {"data": key}))
        return view_in(await self.page.evaluate(_TRESPASS, body))

    async def close(self):
        self.page.remove_listener("requestfinished", self._finished)
        await asyncio.gather(*self._reading)


_SETTLED = """() => {
  const page = window.veilflow?.pages?.[document.body.dataset.page];
  return page?.sent && !page.busy && !page.fresh && page.sent.data === page.settings.data;
}"""
_SHOWS = "key => veilflow.pages.data.settings.data === key"
_TRESPASS = """body => fetch("/_dash-update-component", {
  method: "POST", body, headers: {"Content-Type": "application/json", Trespass: "1"},
}).then((answer) => answer.json())"""
