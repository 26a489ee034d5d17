"""The plain controller in a loop with a simulated robot, without ROS and faster than real time."""

import math
from typing import Any

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array
from stable_motion.control.controller import Controller, Status
from stable_motion.control.sensing import JointSensor
from stable_motion.control.settings import Settings
from stable_motion.control.urdf import read_urdf
from stable_motion.model import Model
from stable_motion.sim.disturbances import Channel, Scenario
from stable_motion.sim.plant import TIME_STEP
from stable_motion.sim.robot import SimulatedRobot, simulation_of

_SIGHTING_PERIOD = 0.033  # s


class Loop:
    """Attributes: `log` has, for each command, the scenario's time, it, and the true joints."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self.model, self.settings, self.urdf = model, settings, read_urdf(settings)
        self.dt = 1.0 / settings.rate
        if not self.urdf:
            simulation_of(settings)  # says what is missing
        self.renew(settings)
        self.robot = SimulatedRobot(settings, model)

    def renew(self, settings: Settings) -> None:
        """Take a new controller, an empty log and no disturbances."""
        self.controller = Controller(self.model, settings, self.urdf)
        self.now, self.began, self._owed = 100.0, math.inf, 0.0
        self.log: list[tuple[float, Array, Array]] = []
        self.postures: list[Array] = []  # for each command, all the joints that are reported
        self.steered: list[bool] = []  # for each command, whether it came before the braking
        self.play(Scenario())

    def play(self, scenario: Scenario) -> None:
        """Its time counts from `start`."""
        self.scenario = scenario
        self._states: Channel[Any] = Channel(scenario.states, scenario.seed)
        self._commands: Channel[Array] = Channel(scenario.commands, scenario.seed + 1)
        self._pushing: list[bool] = []
        self._sighted = -math.inf

    def start(self) -> "Loop":
        self.tick()
        self.controller.start(self.now)
        self.began = self.now
        return self

    def run(self, seconds: float) -> "Loop":
        for _ in range(round(seconds / self.dt)):
            self.tick()
        return self

    def finish(self, within: float = 60.0) -> Status:
        """Go on until no more commands are due, and return the status."""
        deadline = self.now + within
        while self.controller.commanding and self.now < deadline:
            self.tick()
        return self.controller.status

    def tick(self) -> None:
        time = self.now - self.began
        self.report(time)
        if self.scenario.obstacles and self.now >= self._sighted + _SIGHTING_PERIOD:
            self.show(time)
        command = self.controller.tick(self.now)
        self.controller.prepare()
        if command is not None:
            self.log.append((time, command, self.robot.arm.positions))
            self.postures.append(self.robot.reported_state()[0])
            self.steered.append(self.controller.steering)
        if self.scenario.commands and self.log:  # a fault comes and goes on a held command too
            last = self.log[-1][1]
            count = len(last) if self.settings.commands_joints else 3
            self._commands.send(self.now, time, last[count:], last[:count])
            for rest, values, _ in self._commands.receive(self.now):
                self.robot.command(np.concatenate([values, rest]))
        elif command is not None:
            self.robot.command(command)
        self.move(time)
        self.now += self.dt

    def report(self, time: float) -> None:
        robot, sensor, states = self.robot, self.controller.sensor, self._states
        if isinstance(sensor, JointSensor):
            true, speeds = robot.reported_state()
            states.send(self.now, time, speeds.tolist(), true)
            for velocities, positions, stamp in states.receive(self.now):
                sensor.observe(self.now, robot.reported, positions.tolist(), stamp, velocities)
            return
        pose = pin.SE3ToXYZQUAT(robot.tip())
        states.send(self.now, time, pose[3:], pose[:3])
        for turn, position, stamp in states.receive(self.now):
            sensor.observe(self.now, self.settings.base_frame, np.append(position, turn), stamp)

    def show(self, time: float) -> None:
        """Tell the controller of the obstacles, as a camera would."""
        self._sighted, controller = self.now, self.controller
        for name, sighting in self.scenario.sightings(time, controller.frames.base).items():
            if sighting:
                controller.obstacles.put(self.now, sighting, {})
            else:
                controller.obstacles.remove(name)

    def move(self, time: float) -> None:
        pushing = [push.covers(time) for push in self.scenario.pushes]
        if pushing != self._pushing:
            self._pushing = pushing
            for link, wrench in self.scenario.wrenches(time, self.settings.tip_frame).items():
                self.robot.push(link, wrench)
        self._owed += self.dt / TIME_STEP
        if steps := round(self._owed):
            self._owed -= steps
            self.robot.step(steps)

    def columns(self) -> list[Array]:
        return [np.array(column) for column in zip(*self.log, strict=True)]
