"""Reach, grasp, pour and return. First: stable-motion demo model:=g1_reach autostart:=false \\
disturbance:=none, and then here the exports that it prints."""

import stable_motion as sm

with sm.Client() as arm:
    arm.run("g1_reach", goal=[0.27, -0.27, 0.12], timeout=30)
    arm.run("g1_grasp")  # close a gripper here, through its own controller
    arm.run("g1_pour")
    print(arm.run("g1_return")["reason"])
