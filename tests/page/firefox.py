"""Debian's Firefox, over WebDriver BiDi. Playwright sends it commands that it does not have."""

import itertools
import json
import re
import shutil
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from ..service.conftest import PATIENCE_S, eventually


class Tab:
    """The few calls of Playwright's Page that the tests make in both browsers."""

    def __init__(self, link):
        self._link, self._numbers, self.mouse = link, itertools.count(), self
        self._send("session.new", capabilities={})
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        number = next(self._numbers)
        self._link.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self._link.recv(PATIENCE_S))).get("id") != number:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def set_viewport_size(self, viewport):
        self._send("browsingContext.setViewport", context=self._tab, viewport=viewport)

    def evaluate(self, expression):
        wrapped = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        answer = self._send(
            "script.evaluate", target={"context": self._tab}, expression=wrapped, awaitPromise=True
        )
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    def click(self, x, y, click_count=1):
        tap = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        moves = [{"type": "pointerMove", "x": round(x), "y": round(y)}, *tap * click_count]
        self._send(
            "input.performActions",
            context=self._tab,
            actions=[{"type": "pointer", "id": "finger", "actions": moves}],
        )


@contextmanager
def firefox_tab(profile):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    assert firefox, "these tests need Firefox on PATH"
    (profile / "user.js").write_text('user_pref("ui.prefersReducedMotion", 1);')
    words = [firefox, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with (profile / "log").open("w") as log, subprocess.Popen(words, stdout=log, stderr=log) as process:
        try:
            url = eventually(lambda: re.search(r"ws://\S+", (profile / "log").read_text()))[0]
            with connect(f"{url}/session", proxy=None, max_size=None) as link:
                yield Tab(link)
        finally:
            process.terminate()
