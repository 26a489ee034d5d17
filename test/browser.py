"""A real headless Chromium, and a mouse for the things in viser's scene."""

import re
import shlex
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from dds import SIM_DOMAIN, running
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 180.0  # s
# Software WebGL would take both cores of a small machine, so it must yield to the robot.
# Playwright starts it in a session of its own, which Linux may schedule as one group.
_MEEK = """#!/bin/sh
{{ echo 10 >/proc/self/autogroup; }} 2>/dev/null
exec nice -n 10 {chromium} "$@"
"""
_FLAGS = [
    *("--enable-unsafe-swiftshader", "--disable-quic", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_NODE = "window.__viserMutable?.nodeRefFromName[name]"
_WHERE = f"""name => {{
    const node = {_NODE};
    return node?.visible ? node.getWorldPosition(node.position.clone()).applyQuaternion(
        window.__viserMutable.nodeRefFromName[""].quaternion.clone().invert()).toArray() : null;
}}"""
_PLOTTED = "[...Object.values(window.__viserTestpoints.uplots)[0].chart.data[1]]"
_DRAW_ROBOT = """drawn => {
    const viser = window.__viserMutable;
    viser.nodeRefFromName["/robot"].traverse(part => part.layers.set(drawn ? 0 : 1));
    viser.requestRender();
}"""
_FEEL = """button => {
    window.felt = false;
    button.addEventListener("click", () => window.felt = true, {once: true});
}"""
_TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
_PIXEL = """point => {
    const viser = window.__viserMutable, box = viser.canvas.getBoundingClientRect();
    const given = viser.camera.position.clone().set(...point);
    const seen = viser.nodeRefFromName[""].localToWorld(given).project(viser.camera);
    return [box.left + box.width * (1 + seen.x) / 2, box.top + box.height * (1 - seen.y) / 2];
}"""


def until(condition, what=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out: {what()}"
        time.sleep(0.1)
    return result


@contextmanager
def chromium():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        script = Path(folder) / "chromium"
        script.write_text(_MEEK.format(chromium=shlex.quote(CHROMIUM)))
        script.chmod(0o700)
        expect.set_options(timeout=1000 * PATIENCE)
        with playwright.chromium.launch(executable_path=script, args=_FLAGS) as browser:
            yield browser


@contextmanager
def viewing(*arguments, **options):
    """`stable-motion view`, with the page's address as `url`."""
    command = [sys.executable, "-m", "stable_motion", "view", *arguments]
    with running([*command, "port:=0", f"domain:={SIM_DOMAIN}"], **options) as process:

        def address():
            assert process.poll() is None, process.output()
            return re.search(r"The page is at (\S+)", process.output())

        process.url = until(address, process.output)[1]
        try:
            yield process
        finally:
            print(process.output())
        process.terminate()
        process.wait(60)
        assert "Traceback" not in process.output()


class Tab:
    """Attributes: `requests`, every address that the page has asked for."""

    def __init__(self, browser, url, size=(900, 760), sharpness=0.4):
        self.page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        self.page.set_default_timeout(1000 * PATIENCE)
        self.requests, self.errors = [], []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(f"{url}/?fixedDpr={sharpness}")
        self.page.add_style_tag(content=".mantine-Notifications-root { display: none }")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.page.close()

    def shows(self, name, text):
        expect(self.page.locator(f"#{name}")).to_contain_text(text)

    def text(self, name):
        self.page.evaluate(_TWO_FRAMES)
        return self.page.locator(f"#{name}").inner_text()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click(self, name):
        """Until it is felt: a slow page may disable a button between the look and the click.

        Playwright's own checks wait for several frames, which are slow without a GPU.
        """
        button = self.button(name)
        button.evaluate(_FEEL)

        def felt():
            expect(button).to_be_enabled()
            button.click(force=True)
            return self.page.evaluate("window.felt")

        until(felt, lambda: name)

    def where(self, name):
        """The position of a thing in the scene, once it is shown."""
        return np.array(until(lambda: self.page.evaluate(_WHERE, name), lambda: name))

    def draw_robot(self, drawn):
        """Its triangles are most of a frame's time, and each move of the mouse waits for one."""
        self.where("/robot/link_0/0_0")
        self.page.evaluate(_DRAW_ROBOT, drawn)

    def screenshot(self, path):
        self.draw_robot(True)
        self.page.evaluate(_TWO_FRAMES)
        self.page.screenshot(path=path)
        self.draw_robot(False)

    def shown(self, name):
        return self.page.evaluate(_WHERE, name) is not None

    def plotted(self):
        """The values of V in the plot."""
        return self.page.evaluate(_PLOTTED)

    def pixel(self, point):
        return np.array(self.page.evaluate(_PIXEL, list(point)))

    @contextmanager
    def holding(self, name, grip=0.0):
        """Press on a thing; gives a function that moves the mouse by an offset in metres."""
        mouse, start = self.page.mouse, self.where(name) + grip
        mouse.move(*self.pixel(start))
        mouse.down()
        yield lambda offset: mouse.move(*self.pixel(start + offset))
        mouse.up()

    def drag(self, name, offsets, pause=0.0, grip=0.0):
        with self.holding(name, grip) as move:
            for offset in offsets:
                move(offset)
                time.sleep(pause)
