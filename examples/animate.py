"""Make the README's animation: the simulated G1 is pushed while it pours.

    python examples/animate.py [-o docs/images/pour.gif]

The controller drives MuJoCo without ROS, and waits for each picture of the page, so the animation
is in real time however slow the browser is. It needs the `test` extra, and chromium on the PATH.
"""

import argparse
import io
import shutil
from pathlib import Path

import numpy as np
import pinocchio as pin
from PIL import Image
from playwright.sync_api import sync_playwright

import stable_motion as sm
from stable_motion.control.settings import Settings, configure
from stable_motion.ros.arguments import SIMULATED
from stable_motion.sim.disturbances import Scenario
from stable_motion.sim.loop import Loop
from stable_motion.view.page import Page
from stable_motion.view.sight import Sight
from stable_motion.view.solids import Solid

PERIOD = 0.08  # s from frame to frame
SIZE = {"width": 860, "height": 440}
PUSH = {"start": 2.8, "duration": 0.9, "force": [0.0, 0.0, -22.0]}
CAMERA = "initialCameraPosition=1.0,-0.28,0.4&initialCameraLookAt=0.15,-0.11,0.21"


def props(tip, goal):
    """A bottle in the hand and a glass on a stand; they are only drawn."""

    def cylinder(frame, position, width, height, colour):
        pose = pin.SE3(np.eye(3), np.array(position))
        return Solid("cylinder", frame, pose, (width, width, height), colour)

    (x, y, z), amber = goal.act(np.array([0.07, 0.045, 0.135])), (205, 150, 60)
    return [
        cylinder(tip, [0.07, 0.045, 0.0], 0.05, 0.14, amber),
        cylinder(tip, [0.07, 0.045, 0.1], 0.02, 0.06, amber),
        cylinder("pelvis", [x, y, z - 0.09], 0.06, 0.08, (170, 215, 240)),
        cylinder("pelvis", [x, y, z - 0.136], 0.16, 0.012, (225, 215, 200)),
        cylinder("pelvis", [x, y, z - 0.54], 0.02, 0.8, (225, 215, 200)),
    ]


def show(loop, sight, page):
    now, status, robot = loop.now, loop.controller.status, loop.robot
    values = {"run": status.run, "reason": status.reason, "distance": status.distance}
    values |= {"ticks": status.ticks, "V": status.lyapunov, "goal": " ".join(map(str, status.goal))}
    sight.see_status(now, status.state, {key: str(value) for key, value in values.items()})
    sight.see_joints(now, robot.joints, robot.arm.positions)
    for link, wrench in loop.scenario.wrenches(now - loop.began, loop.settings.tip_frame).items():
        sight.see_push(now, link, wrench[:3])
    sight.update(now, wait=True)
    page.update(now)
    page.server.flush()


def photograph(tab):
    tab.wait_for_timeout(150)
    tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    picture = Image.open(io.BytesIO(tab.screenshot())).convert("RGB")
    return picture.resize((SIZE["width"], SIZE["height"]), Image.LANCZOS)


def save(frames, path):
    """With one palette, what stands still is stored once."""
    samples = frames[::4]
    sheet = Image.new("RGB", (SIZE["width"], SIZE["height"] * len(samples)))
    for row, frame in enumerate(samples):
        sheet.paste(frame, (0, row * SIZE["height"]))
    palette = sheet.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [600, *[round(1000 * PERIOD)] * (len(rest) - 1), 1500]
    first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, optimize=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    default = Path(__file__).resolve().parents[1] / "docs/images/pour.gif"
    parser.add_argument("-o", "--output", type=Path, default=default)
    output = parser.parse_args().output

    settings = configure({"robot": "g1", "model": "g1_pour"} | SIMULATED, Settings)
    loop, sight = Loop(sm.load(settings.model), settings), Sight(settings)
    loop.play(Scenario.parse({"pushes": [PUSH]}, "PUSH"))
    sight.set_urdf(loop.urdf)
    sight.body += props(settings.tip_frame, loop.robot.task.goal)
    page = Page(sight, port=0)
    show(loop.start(), sight, page)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport=SIZE, device_scale_factor=1.5)
        tab.goto(f"{page.server.url}/?fixedDpr=1.5&{CAMERA}")
        tab.add_style_tag(content=".mantine-Notifications-root { display: none }")
        tab.wait_for_selector("#state")
        tab.wait_for_timeout(3000)
        frames = [photograph(tab)]
        while loop.controller.commanding:
            show(loop.run(PERIOD), sight, page)
            frames.append(photograph(tab))
    page.close()
    save(frames, output)
    print(f"{sight.state}: {sight.reason}. Saved {len(frames)} frames in {output}.")


if __name__ == "__main__":
    main()
