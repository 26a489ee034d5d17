"""Small robots with the kinds of joint that the shipped arms lack."""

import yaml

TURNTABLE = """<robot name="turntable">
  <link name="floor"/><link name="table"/><link name="disc"/>
  <joint name="lower" type="continuous">
    <parent link="floor"/><child link="table"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="upper" type="continuous">
    <parent link="table"/><child link="disc"/><origin xyz="0.2 0 0"/><axis xyz="0 0 1"/>
  </joint>
</robot>"""

GANTRY = """<robot name="gantry">
  <link name="floor"/>{links}
  <joint name="slide" type="prismatic">
    <parent link="floor"/><child link="a"/><axis xyz="1 0 0"/>
    <limit lower="-1" upper="1" effort="200" velocity="1"/>
  </joint>
  <joint name="extend" type="prismatic">
    <parent link="a"/><child link="b"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="200" velocity="1"/>
  </joint>
  <joint name="telescope" type="prismatic">
    <parent link="b"/><child link="c"/><axis xyz="0 1 0"/>
    <limit lower="-0.35" upper="0.25" effort="200" velocity="0.05"/>
    <mimic joint="extend" multiplier="0.5" offset="0.05"/>
  </joint>
  <joint name="spin" type="continuous">
    <parent link="c"/><child link="d"/><axis xyz="0 0 1"/>
  </joint>
  <joint name="counter" type="continuous">
    <parent link="d"/><child link="hand"/><origin xyz="0.1 0 0"/><axis xyz="0 0 1"/>
    <mimic joint="spin" multiplier="-1"/>
  </joint>
</robot>""".format(
    links="".join(
        f'<link name="{name}"><inertial><mass value="1"/>'
        '<inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>'
        for name in ("a", "b", "c", "d", "hand")
    )
)


def gantry_file(folder):
    (folder / "gantry.urdf").write_text(GANTRY)
    robot = {
        "parameters": {
            "urdf": "gantry.urdf",
            "joints": ["slide", "extend", "spin"],
            "tip_frame": "hand",
        },
        "simulation": {
            "home": [0.0, 0.0, 0.5],
            "stiffness": [600, 600, 60],
            "damping": [60, 60, 3],
            "armature": 0.05,
        },
    }
    (folder / "gantry.yaml").write_text(yaml.safe_dump(robot))
    return str(folder / "gantry.yaml")
