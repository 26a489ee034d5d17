"""The adapter's logic, on messages with the fields of unitree_ros2's unitree_hg/msg."""

import ctypes
from dataclasses import dataclass, field

import numpy as np
import pytest
from rig import Rig

import stable_motion as sm
from stable_motion.control.g1_adapter import AdapterSettings, G1Adapter
from stable_motion.control.settings import read_robot
from stable_motion.control.unitree import ARMS, JOINTS, checksum

RIGHT, LEFT, WAIST = range(22, 29), range(15, 22), range(12, 15)


class MotorCmd(ctypes.Structure):
    _fields_ = (
        ("mode", ctypes.c_uint8),
        *((name, ctypes.c_float) for name in ("q", "dq", "tau", "kp", "kd")),
        ("reserve", ctypes.c_uint32),
    )


class LowCmd(ctypes.Structure):
    _fields_ = (
        ("mode_pr", ctypes.c_uint8),
        ("mode_machine", ctypes.c_uint8),
        ("motor_cmd", MotorCmd * 35),
        ("reserve", ctypes.c_uint32 * 4),
        ("crc", ctypes.c_uint32),
    )


@dataclass(slots=True)
class MotorState:
    q: float
    dq: float = 0.0


@dataclass(slots=True)
class LowState:
    tick: int = 0
    motor_state: list = field(default_factory=lambda: [MotorState(0.01 * i) for i in range(35)])


class Bench:
    """`sent` has the q, kp and kd of all 35 slots for each message."""

    def __init__(self, **settings):
        self.adapter, self.state = G1Adapter(AdapterSettings(**settings)), LowState()
        self.now, self.sent, self.reporting, self.message = 0.0, [], True, LowCmd()

    def run(self, seconds, command=None, side="right"):
        for _ in range(round(seconds / 0.02)):
            self.now += 0.02
            self.state.tick += 20 * self.reporting
            self.adapter.observe(self.now, self.state)
            if command is not None:
                self.adapter.command(self.now, side, np.array(command))
            if self.adapter.tick(self.now, self.message):
                self.sent.append(np.array([(m.q, m.kp, m.kd) for m in self.message.motor_cmd]).T)
        return self

    def engaged(self):
        self.run(0.1).adapter.engage(self.now)
        return self.run(3.1)

    def targets(self, slots):
        return np.array(self.sent)[:, 0, slots]


def test_the_slots_are_unitrees_and_the_urdfs():
    assert list(JOINTS) == list(Rig().robot.kinematics.tree.joints)
    assert JOINTS[15:22] == JOINTS[ARMS["left"]] == read_robot("g1_left")[0].joints
    assert JOINTS[22:29] == JOINTS[ARMS["right"]] == read_robot("g1")[0].joints


def test_the_checksum_is_the_bitwise_crc_of_the_c_structs_words():
    message = Bench().engaged().message
    assert ctypes.sizeof(message) == 1004
    message.mode_machine, message.reserve[2] = 5, 7
    crc = 0xFFFFFFFF
    for word in np.frombuffer(bytes(message), "<u4")[:-1].tolist():
        crc ^= word
        for _ in range(32):
            crc = (crc << 1 & 0xFFFFFFFF) ^ (0x04C11DB7 * (crc >> 31))
    assert checksum(message) == crc


def test_it_sends_nothing_until_engaged_and_needs_a_state_for_that():
    bench = Bench()
    with pytest.raises(sm.StableMotionError, match="No fresh state on /lowstate"):
        bench.adapter.engage(0.0)
    assert not bench.run(1.0, [0.2] * 7).sent


def test_the_weight_ramps_in_and_out_while_the_upper_body_is_held_where_it_was():
    bench = Bench().engaged()
    bench.adapter.release()
    sent = np.array(bench.run(5.0).sent)
    weights = sent[:, 0, 29]
    assert weights.max() == 1.0
    assert np.abs(np.diff(weights, prepend=0.0)).max() < 0.007
    assert not weights[-5:].any()
    assert len(sent) < 6.4 / 0.02
    assert np.allclose(sent[:, 0, 12:29], 0.01 * np.arange(12, 29))
    assert (sent[:, 1:, 15:29] == np.c_[[60.0, 1.5]]).all()
    assert (sent[:, 1:, WAIST] == np.c_[[240.0, 6.0]]).all()
    assert not sent[:, :, [*range(12), *range(30, 35)]].any()
    assert bench.message.crc == checksum(bench.message)


@pytest.mark.parametrize(
    ("arms", "side", "moved"),
    [("right", "right", RIGHT), ("left", "left", LEFT), ("both", "left", LEFT)],
)
def test_commands_move_one_arm_at_a_bounded_speed(arms, side, moved):
    bench = Bench(arms=arms).engaged()
    wanted = 0.01 * np.array(moved) + 0.1
    bench.run(0.5, wanted, side)
    assert np.allclose(bench.targets(moved)[-1], wanted)
    assert np.abs(np.diff(bench.targets(moved), axis=0)).max() <= 0.02 + 1e-6
    assert not np.ptp(bench.targets([i for i in range(29) if i not in moved]), axis=0).any()
    assert np.allclose(bench.run(1.0, wanted + 1.0, side).targets(moved)[-1], wanted + 0.05)


@pytest.mark.parametrize("command", [[0.25] * 6, [np.nan] * 7, [1.0] * 7])
def test_a_malformed_command_or_one_that_begins_far_away_is_dropped(command):
    bench = Bench().engaged().run(1.0, command)
    assert not np.ptp(bench.targets(RIGHT), axis=0).any()
    assert "dropped" in bench.adapter.notice


def test_when_commands_cease_the_arm_is_held_and_the_next_must_begin_near_it():
    bench = Bench(max_joint_speed=0.1).engaged()
    start = bench.targets(RIGHT)[-1]
    bench.run(0.02, start + 0.1).run(2.0).run(0.5, start + 0.3)
    assert np.allclose(bench.targets(RIGHT)[-1], start + 0.02, atol=0.005)
    assert bench.adapter.state == "engaged"


def test_when_states_freeze_commands_are_ignored_and_then_the_arms_are_handed_back():
    bench = Bench().engaged()
    start, bench.reporting = bench.targets(RIGHT)[-1], False
    bench.run(0.12).run(0.5, start + 0.1)
    assert bench.adapter.state == "engaged"
    assert bench.run(4.0, start + 0.1).adapter.state == "released"
    assert not np.ptp(bench.targets(RIGHT), axis=0).any()


def test_a_limp_arm_fades_out_can_be_moved_and_is_held_again_where_it_was_left():
    bench = Bench().engaged()
    bench.adapter.set_limp("right", True)
    bench.run(3.1, bench.targets(RIGHT)[-1] + 0.1)
    assert not bench.adapter.accepts("right")
    assert not np.ptp(bench.targets(RIGHT), axis=0).any()
    assert (bench.sent[-1][1:, RIGHT] == np.c_[[0.0, 1.5]]).all()
    assert (bench.sent[-1][1, LEFT] == 60.0).all()
    for slot in RIGHT:
        bench.state.motor_state[slot].q = -0.5
    bench.run(0.1).adapter.set_limp("right", False)
    assert bench.run(3.1).adapter.accepts("right")
    assert np.allclose(bench.targets(RIGHT)[-150:], -0.5)
    assert np.abs(np.diff(np.array(bench.sent)[:, 1, RIGHT], axis=0)).max() < 0.41


def test_an_arm_that_is_moved_while_its_stiffness_changes_is_not_pulled_back():
    bench = Bench().engaged()
    elbow = bench.state.motor_state[25]
    bench.adapter.set_limp("right", True)
    bench.run(1.0)
    elbow.q = 0.8
    assert bench.run(0.1).targets(25)[-1] == pytest.approx(0.65)
    bench.adapter.set_limp("right", False)
    assert bench.run(0.1).targets(25)[-1] == pytest.approx(0.8)
    elbow.q = 1.3
    assert bench.run(3.0).targets(25)[-1] == pytest.approx(1.15)


def test_the_generator_arrives_through_the_adapter():
    rig, bench = Rig(), Bench()
    arm = rig.robot.arm

    def sense():
        for slot, q, dq in zip(RIGHT, arm.positions, arm.velocities, strict=True):
            bench.state.motor_state[slot] = MotorState(float(np.float32(q)), dq)

    def move(_):
        sense()
        if round(rig.now / rig.dt) % 5 == 0:
            bench.run(0.02, rig.log[-1][1] if rig.log and rig.controller.commanding else None)
            arm.target = bench.sent[-1][0, RIGHT]
        arm.step(4)

    sense()
    bench.engaged()
    rig.move = move
    assert rig.run(2.0).start().finish().state == "reached"
    assert np.allclose(rig.run(1.0).robot.hand().translation, rig.model.goal[:3], atol=0.003)
