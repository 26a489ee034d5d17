import json

import numpy as np
import pytest
from rig import Rig

from stable_motion.cli import main
from stable_motion.control.drive import Drive
from stable_motion.control.sensing import Sensor
from stable_motion.files import shipped
from stable_motion.sim.episode import run_episode
from stable_motion.sim.violations import exceeded, loads


def stress(folder, *arguments):
    code = main(["stress", *arguments, "-o", str(folder / "report")])
    return code, json.loads((folder / "report.json").read_text())


@pytest.mark.parametrize("model", [file.stem for file in sorted(shipped("models").glob("*.onnx"))])
def test_every_shipped_model_passes_on_its_own_robot(model, tmp_path):
    code, report = stress(tmp_path, model, "rate:=100", "-n", "8", "--jobs", "1")
    assert (code, report["summary"]["episodes"], report["summary"]["failed"]) == (0, 8, 0)
    assert 0 < report["summary"]["with_stopping_fault"] < 8
    assert (tmp_path / "report.png").stat().st_size > 10_000


@pytest.mark.parametrize("mode", ["command:=twist", "command:=pose", "command:=pose state:=pose"])
def test_cartesian_commands_can_be_stressed_too(mode, tmp_path):
    code, report = stress(
        tmp_path, "panda_place", *mode.split(), "rate:=100", "-n", "3", "--jobs", "1"
    )
    assert code == 0
    assert "linear jerk" in report["episodes"][0]["loads"]


def test_the_episodes_depend_on_the_seed_and_not_on_the_processes(tmp_path):
    arguments = "g1_raise", "rate:=100", "command:=joint_velocity", "-n", "4"
    one, two, other = (
        stress(tmp_path, *arguments, *more)[1]["episodes"]
        for more in (["--jobs", "1"], ["--jobs", "2"], ["--jobs", "1", "--seed", "1"])
    )
    assert one == two != other


def test_the_disturbances_displace_the_arm():
    rig, bends = Rig(rate=100), []
    for index in range(6):
        episode = run_episode(rig, 0, index)
        _, commands, positions = rig.columns()
        bends.append(np.abs(commands - positions).max())
        assert {"pushes", "states", "commands"} <= set(episode.scenario)
    assert np.median(bends) > rig.settings.lead


def test_a_controller_that_stops_short_or_ignores_a_limit_fails(tmp_path, monkeypatch):
    arguments = "g1_raise", "rate:=100", "-n", "4", "--jobs", "1"
    code, report = stress(tmp_path, *arguments, "joint_tolerance:=0.2")
    assert code == 1
    assert "rad from the goal" in str([episode["failures"] for episode in report["episodes"]])
    monkeypatch.setattr(Drive, "_towards", lambda self, target, dt, bounds: 1.2 * target)
    code, report = stress(tmp_path, *arguments)
    assert (code, report["summary"]["limit_violations"]) == (1, 4)


@pytest.mark.parametrize("flaw", ["deaf", "slow", "long lead"])
def test_the_judge_fails_a_controller_with_a_safety_rule_broken(flaw, monkeypatch):
    problem, build = Sensor.problem, Drive.__init__
    if flaw == "deaf":
        monkeypatch.setattr(Sensor, "problem", lambda *_: "")
    elif flaw == "slow":
        monkeypatch.setattr(
            Sensor, "problem", lambda self, now: problem(self, now) * (now % 1 < 0.02)
        )
    else:
        monkeypatch.setattr(Drive, "__init__", lambda *args: build(*args[:-1], 1.4 * args[-1]))
    rig = Rig("panda_place", robot="panda", rate=100, hold_timeout=10.0)
    assert any(run_episode(rig, 0, index).failures for index in range(20))


def test_the_judge_sees_a_command_that_leads_too_far_or_leaves_the_range():
    rig = Rig().start()
    rig.finish()
    rig.log = [(time, command, positions - 0.2) for time, command, positions in rig.log]
    assert [line for line in exceeded(loads(rig)) if line.startswith("lead")]
    rig.robot.kinematics.upper[:] = rig.columns()[1][0] + 0.01
    assert [line for line in exceeded(loads(rig)) if line.startswith("joint range")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere", "no model file"),
        ("g1_place -n 0", "--episodes from 1"),
        ("g1_place sim:=none", "Unknown parameter 'sim'"),
        ("g1_place panda", "NAME:=VALUE"),
        ("g1_raise tip_frame:=right_wrist_yaw_joint", "Unknown link"),
        ("g1_place robot:=fr3", "sim:=none"),
        ("g1_place goal:=3,0,0 --jobs 1", "random starts were refused"),
    ],
)
def test_a_mistake_is_one_line(arguments, message, tmp_path, capsys):
    assert main(["stress", *arguments.split(), "-o", str(tmp_path / "report")]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
