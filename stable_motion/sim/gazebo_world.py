"""The files that Gazebo loads: a world, and the robot standing in it."""

import contextlib
import math
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement
from xml.sax.saxutils import escape

import numpy as np
import pinocchio as pin

from stable_motion.arrays import Array, norm
from stable_motion.control.tree import Tree
from stable_motion.control.urdf import resolve
from stable_motion.errors import StableMotionError
from stable_motion.sim.plant import TIME_STEP, Design

_ANCHOR = "stable_motion_anchor"
_WORLD = """<sdf version="1.9"><world name="stable_motion">
  <!-- As fast as it can: the bridge paces it. -->
  <physics name="step" type="ignored">
    <max_step_size>{step}</max_step_size><real_time_factor>0</real_time_factor>
  </physics>
  <gravity>0 0 {gravity}</gravity>
  <plugin filename="gz-sim-physics-system" name="gz::sim::systems::Physics"/>
  <include><uri>{robot}</uri><name>robot</name></include>
  {scenery}
</world></sdf>"""
_SCENERY = """
  <plugin filename="gz-sim-scene-broadcaster-system" name="gz::sim::systems::SceneBroadcaster"/>
  <light type="directional" name="sun">
    <cast_shadows>true</cast_shadows><diffuse>0.9 0.9 0.9 1</diffuse>
    <pose>0 0 10 0 0 0</pose><direction>-0.5 0.3 -0.8</direction>
  </light>
  <model name="floor"><static>true</static><link name="floor">
    <visual name="floor">
      <geometry><plane><normal>0 0 1</normal><size>40 40</size></plane></geometry>
      <material><ambient>0.6 0.7 0.8 1</ambient><diffuse>0.6 0.7 0.8 1</diffuse></material>
    </visual>
  </link></model>
  <gui>
    <plugin filename="MinimalScene" name="3D View">
      <gz-gui>
        <title>3D View</title>
        <property type="bool" key="showTitleBar">false</property>
        <property type="string" key="state">docked</property>
      </gz-gui>
      <engine>ogre2</engine><scene>scene</scene><camera_pose>{camera}</camera_pose>
      <horizontal_fov>50</horizontal_fov>
      <ambient_light>0.5 0.5 0.5</ambient_light><background_color>0.8 0.8 0.8</background_color>
    </plugin>
    <plugin filename="GzSceneManager" name="Scene">{hidden}</plugin>
    <plugin filename="InteractiveViewControl" name="View">{hidden}</plugin>
    <plugin filename="CameraTracking" name="Camera">{hidden}</plugin>
    <plugin filename="WorldControl" name="World control">
      <gz-gui>
        <property type="bool" key="showTitleBar">false</property>
        <property type="double" key="height">72</property>
        <property type="double" key="width">160</property>
        <property type="double" key="z">1</property>
        <property type="string" key="state">floating</property>
        <anchors target="3D View">
          <line own="left" target="left"/><line own="bottom" target="bottom"/>
        </anchors>
      </gz-gui>
      <play_pause>true</play_pause><start_paused>false</start_paused><use_event>true</use_event>
    </plugin>
  </gui>"""
_HIDDEN = """<gz-gui>
  <property key="showTitleBar" type="bool">false</property>
  <property key="state" type="string">floating</property>
  <property key="width" type="double">5</property><property key="height" type="double">5</property>
</gz-gui>"""


def write_world(design: Design, folder: Path, meshes: Path | None) -> None:
    """Write world.sdf. `meshes` is where relative mesh names start; without it nothing is drawn."""
    robot = design.robot("collision", *(() if meshes else ("visual",)))
    tree = Tree(design.urdf)
    points = np.array([tree.pose(tree.root, link, {}).translation for link in tree.links])
    if tree.root != "world":
        lowest = points[:, 2].min()
        lift = 0.04 - lowest if lowest < 0.0 else 0.0  # a humanoid's feet, above the floor
        points[:, 2] += lift
        SubElement(robot, "link", name="world")
        weld = SubElement(robot, "joint", name=_ANCHOR, type="fixed")
        SubElement(weld, "origin", xyz=f"0 0 {lift}")
        SubElement(weld, "parent", link="world")
        SubElement(weld, "child", link=tree.root)
    for joint in robot.findall("joint"):
        if joint.get("type") != "fixed":
            _motorise(robot, joint, design)
    for mesh in robot.iter("mesh"):
        with contextlib.suppress(StableMotionError):  # a missing mesh is only not drawn
            mesh.set("filename", str(Path(meshes or "", resolve(mesh.get("filename", "")))))
    ElementTree(robot).write(folder / "robot.urdf")
    world = _WORLD.format(
        step=TIME_STEP,
        gravity=0.0 if design.compensated else -9.81,
        robot=escape(str(folder / "robot.urdf")),
        scenery=_scenery(points) if meshes else "",
    )
    (folder / "world.sdf").write_text(world)


def _motorise(robot: Element, joint: Element, design: Design) -> None:
    """Give a joint its motor's damping and inertia.

    The engine integrates a joint's own damping implicitly, where a damping force that we applied
    would shake the light wrists. It has no rotor inertia, so that goes on the link, about the axis.
    """
    slot = design.leader_slot(joint.attrib["name"])
    dynamics = _child(joint, "dynamics")
    dynamics.set("damping", str(float(dynamics.get("damping", 0.0)) + design.damping[slot]))
    # Gazebo would hold pushes to the effort limit too; we apply it to the motor alone.
    _child(joint, "limit").attrib |= {"effort": "1e9", "velocity": "1e9"}
    if joint.get("type") == "prismatic":
        return
    name = _child(joint, "child").get("link")
    link = next(link for link in robot.findall("link") if link.get("name") == name)
    inertial = _child(link, "inertial")
    axis = np.array(_child(joint, "axis").attrib.setdefault("xyz", "1 0 0").split(), float)
    turn = np.array(_child(inertial, "origin").get("rpy", "0 0 0").split(), float)
    axis = pin.rpy.rpyToMatrix(turn).T @ axis / norm(axis)
    # Half as much across the axis, as for a disc, keeps it the inertia of a possible body.
    rotor = 0.5 * design.armature[slot] * (np.eye(3) + np.outer(axis, axis))
    inertia = _child(inertial, "inertia")
    for row, column in zip(*np.triu_indices(3), strict=True):
        key = f"i{'xyz'[row]}{'xyz'[column]}"
        inertia.set(key, str(float(inertia.get(key, 0.0)) + rotor[row, column]))


def _child(parent: Element, tag: str) -> Element:
    found = parent.find(tag)
    return SubElement(parent, tag) if found is None else found


def _scenery(points: Array) -> str:
    """With a camera that looks at all of the robot's (n, 3) points from its right."""
    least, most = points.min(axis=0), points.max(axis=0)
    distance, pitch, yaw = 1.7 * float(norm(most - least)), 0.25, 2.5
    direction = np.array([math.cos(yaw), math.sin(yaw), -math.tan(pitch)])
    eye = 0.5 * (least + most) + [0.0, 0.0, 0.1] - distance * direction
    camera = " ".join(map(str, [*eye.tolist(), 0.0, pitch, yaw]))
    return _SCENERY.format(camera=camera, hidden=_HIDDEN)
