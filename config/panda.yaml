# The Franka Panda, behind an effort-based trajectory controller.
parameters:
  urdf: package://example-robot-data/robots/panda_description/urdf/panda.urdf
  joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
  base_frame: panda_link0
  tip_frame: panda_hand_tcp
  command: joint_trajectory
  command_topic: panda_arm_controller/joint_trajectory
  rate: 200
  max_joint_speed: 0.5
  max_joint_acceleration: 3.0
  lead: 0.04  # 24 Nm at the stiffest joints

simulation:
  model: panda_place
  disturbance: push_hard
  home: [0.0, -0.4, 0.0, -2.2, 0.0, 1.9, 0.8]
  # The gains that franka_ros2 gives its trajectory controller. The robot bears its own weight.
  stiffness: [600.0, 600.0, 600.0, 600.0, 250.0, 150.0, 50.0]
  damping: [30.0, 30.0, 30.0, 30.0, 10.0, 10.0, 5.0]
  armature: 0.1
  compensated: true
