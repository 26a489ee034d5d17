"""The plain controller in a loop with a plant, faster than real time and without ROS."""

import numpy as np
import pinocchio as pin

import stable_motion as sm
from stable_motion.control.controller import Controller
from stable_motion.control.settings import Settings, configure
from stable_motion.control.task import place
from stable_motion.control.urdf import read_urdf
from stable_motion.sim.disturbances import Channel, Scenario
from stable_motion.sim.robot import SimulatedRobot


class Rig:
    """The G1 in MuJoCo. `log` has a row for each command: time, command, true joint positions."""

    def __init__(self, model="g1_place", scenario=None, **parameters):
        given = {"robot": "g1", "model": "given", "rate": 250} | parameters
        self.settings = settings = configure(given, Settings)
        self.model = model = sm.load(model) if isinstance(model, str) else model
        self.urdf = read_urdf(settings)
        self.controller = Controller(model, settings, self.urdf)
        self.robot = SimulatedRobot(settings, place(model, settings))
        self.scenario = scenario or Scenario()
        self.channel = Channel(self.scenario)
        self.dt, self.now, self.began = 1 / settings.rate, 100.0, np.inf
        self.log = []
        self.reporting = self.obeying = True

    def tick(self):
        robot, sensor, time = self.robot, self.controller.sensor, self.now - self.began
        if self.reporting and self.settings.state == "pose":
            sensor.observe(self.now, self.settings.base_frame, pin.SE3ToXYZQUAT(robot.hand()))
        elif self.reporting:
            self.channel.send(self.now, time, (robot.arm.positions, self.now), len(robot.joints))
            for (positions, stamp), error in self.channel.receive(self.now):
                sensor.observe(self.now, robot.joints, positions + error, stamp)
        command = self.controller.tick(self.now)
        if command is not None:
            self.log.append((time, command, robot.arm.positions))
            robot.command(command)
        for link, wrench in self.scenario.wrenches(time, self.settings.tip_frame).items():
            robot.arm.push(robot.arm.link(link), wrench)
        if self.obeying:
            robot.step(round(self.dt / robot.time_step))
        self.now += self.dt

    def run(self, seconds):
        for _ in range(round(seconds / self.dt)):
            self.tick()
        return self

    def start(self):
        self.tick()
        self.controller.start(self.now)
        self.began = self.now
        return self

    def finish(self, within=60.0):
        deadline = self.now + within
        while self.controller.commanding and self.now < deadline:
            self.tick()
        return self.controller.status

    def columns(self):
        return [np.array(column) for column in zip(*self.log, strict=True)]

    def hands(self, positions):
        return np.array([self.robot.kinematics.tool(q)[0].translation for q in positions])
