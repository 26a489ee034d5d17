from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from rig import Rig

import stable_motion as sm
from stable_motion.cli.stress import robot_of
from stable_motion.control.controller import Controller
from stable_motion.control.shapes import link_shapes
from stable_motion.control.surroundings import OfArm
from stable_motion.control.urdf import resolve
from stable_motion.files import shipped
from stable_motion.sim.disturbances import Scenario

ROBOTS = [("g1", "g1_place"), ("talos", "talos_place"), ("panda", "panda_place")]


@pytest.mark.parametrize("model", [file.stem for file in sorted(shipped("models").glob("*.onnx"))])
def test_every_shipped_motion_is_free_of_contact_even_without_avoidance(model):
    rig = Rig(model, robot=robot_of(model), rate=100, self_collision=False).start()
    assert rig.finish().state == "reached"
    assert not rig.contacts()[0]


@pytest.mark.parametrize("command", ["joint_position", "joint_velocity", "twist", "pose"])
def test_a_goal_that_is_dragged_into_the_body_is_not_followed_there(command):
    def run(**parameters):
        rig = Rig("g1_pour", command=command, rate=100, **parameters).start().run(3.0)
        rig.stream(lambda time: rig.model.goal + time * np.pad([-0.05, 0.012], (0, 5)), 5.0)
        return rig.finish(), rig.contacts()[0]

    status, contact = run()
    assert (status.state, contact) == ("stalled", "")
    assert "is blocked by" in status.reason
    assert "touched" in run(self_collision=False)[1]


def test_a_push_towards_the_body_drags_the_command_along():
    scenario = Scenario(pushes=[{"start": 0.5, "duration": 1.5, "force": [0.0, 30.0, 0.0]}])
    rig = Rig("g1_pour", scenario, rate=100, hold_timeout=10.0).start()
    assert rig.finish().state == "reached"
    rig.run(1.0).assert_within_limits()
    _, commands, positions = rig.columns()
    assert np.abs(commands - positions).max() > 0.1
    assert "touched" in rig.contacts()[0]  # so the push went past the clearance


def test_a_motion_into_the_body_is_refused_unless_that_contact_is_allowed():
    def start(roll, **parameters):
        rig = Rig("g1_raise", goal=[-0.7, 0.3, -0.1, -0.4, 0.6, -0.3, 0.0], rate=100, **parameters)
        rig.robot.arm.reset(
            rig.controller.task.from_model(rig.model.starts[0]) - roll * np.eye(7)[1]
        )
        return rig.start()

    for roll, message in [(0.0, "overlaps"), (0.75, "is blocked by")]:
        with pytest.raises(sm.StableMotionError, match=f"{message} (torso|logo)_link"):
            start(roll)
    assert start(0.75, allowed_contacts=["torso_link", "logo_link"]).finish().state == "reached"
    with pytest.raises(sm.StableMotionError, match="Unknown link 'belly'"):
        Rig("g1_raise", allowed_contacts=["torso_link:belly"])


def test_the_zero_posture_is_a_goal_like_any_other():
    """There, the G1's upper arm is nearer to its torso than `self_clearance`."""
    assert Rig("g1_raise", goal=[0.0] * 7, scale=0.2, rate=100).start().finish().state == "reached"


def test_the_other_arm_is_avoided_where_it_is_reported():
    def room(elbow):
        rig = Rig("g1_insert", robot="g1_vase")
        rig.run(0.02).controller.arm.others["left_shoulder_yaw_joint"] = elbow
        look = OfArm(rig.controller.arm, rig.settings).look
        inside = np.array([-0.4, 0.0, 0.19, 0.3, 0.1, 0.0, 0.0])
        return min(c.room for c in look(inside, [], 0.5) if "left" in c.link + c.other)

    assert room(-0.7) < 0.0 < room(0.0)


@pytest.mark.parametrize(("robot", "model"), ROBOTS)
def test_rows_are_gradients_and_skipped_pairs_are_far(robot, model):
    rig, random = Rig(model, robot=robot), np.random.default_rng(0)
    arm, q = rig.controller.arm, rig.robot.arm.positions
    walking, checked = OfArm(arm, rig.settings), 0

    def rooms(at):
        return sorted(c.room for c in OfArm(arm, rig.settings).look(at, [], 0.08))

    for _ in range(40):
        q = np.clip(q + random.normal(0.0, 0.08, len(q)), arm.lower, arm.upper)
        contacts = sorted(walking.look(q, [], 0.08), key=lambda contact: contact.room)
        assert np.allclose([contact.room for contact in contacts], rooms(q), atol=1e-5)
        step = random.normal(0.0, 1e-3, len(q))
        if contacts and contacts[0].room > 0.0:
            change = (walking.rows(contacts) @ step + [c.room for c in contacts]).min()
            checked += abs(change - rooms(q + step)[0]) < 2e-5
            checked -= 3 * (abs(change - rooms(q + step)[0]) > 1e-4)
    assert checked > 10


@pytest.mark.parametrize(("robot", "model"), ROBOTS)
def test_distances_agree_with_mujocos_own_reading_of_the_urdf(robot, model):
    rig = Rig(model, robot=robot)
    urdf = ElementTree.fromstring(rig.robot.design.urdf)
    for link in urdf.findall("link"):
        for visual in link.findall("visual"):
            link.remove(visual)
    assets = {}
    for index, mesh in enumerate(urdf.iter("mesh")):
        assets[f"{index}.stl"] = resolve(mesh.get("filename")).read_bytes()
        mesh.set("filename", f"{index}.stl")
    spec = mujoco.MjSpec.from_string(ElementTree.tostring(urdf, encoding="unicode"), assets=assets)
    spec.compiler.fusestatic = False
    theirs = spec.compile()
    data = mujoco.MjData(theirs)
    data.qpos[[theirs.joint(name).qposadr[0] for name in rig.robot.joints]] = q = (
        rig.robot.arm.positions
    )
    mujoco.mj_kinematics(theirs, data)
    surroundings, compared = OfArm(rig.controller.arm, rig.settings), 0
    for contact in surroundings.look(q, [], 0.25):
        first, second = theirs.body(contact.link), theirs.body(contact.other)
        if first.geomnum[0] == second.geomnum[0] == 1 and contact.room > 0.1:
            gap = mujoco.mj_geomDistance(
                theirs, data, first.geomadr[0], second.geomadr[0], 1.0, None
            )
            assert -0.001 < gap - contact.room < 0.011  # less a clearance of up to 1 cm
            compared += 1
    assert compared > 2


def test_missing_meshes_are_refused_by_name_unless_self_collision_is_off():
    rig = Rig()
    urdf = rig.urdf.replace("package://example-robot-data", "package://not-here")
    with pytest.raises(sm.StableMotionError, match=r"shape of pelvis .*not-here.*`self_collision`"):
        Controller(rig.model, rig.settings, urdf)
    Controller(rig.model, rig.settings.model_copy(update={"self_collision": False}), urdf)


def test_a_flat_mesh_beside_the_urdf_has_a_hull(tmp_path):
    corners = "".join(f"vertex {x} {y} 0\n" for x, y in [(0, 0), (1, 0), (0, 1)])
    facet = f"facet normal 0 0 1\nouter loop\n{corners}endloop\nendfacet\n"
    (tmp_path / "logo.stl").write_text(f"solid logo\n{facet}endsolid logo\n")
    urdf = """<robot name="sign"><link name="logo"><visual><geometry>
        <mesh filename="logo.stl" scale="2 2 2"/></geometry></visual></link></robot>"""
    (shape,) = link_shapes(urdf, tmp_path)
    assert np.allclose(np.ptp(shape.geometry.points(), axis=0), [2.0, 2.0, 0.0], atol=1e-3)
