# Someone leans on the Talos's forearm for a second; its wrist could not bear as much.
pushes:
  - {start: 3.0, duration: 1.0, link: arm_right_5_link, force: [0.0, 0.0, -110.0]}
