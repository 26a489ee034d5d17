# The right arm of the PAL Talos, with its base welded. Its trajectory controller takes positions.
parameters:
  urdf: package://example-robot-data/robots/talos_data/robots/talos_reduced.urdf
  joints:
    - arm_right_1_joint
    - arm_right_2_joint
    - arm_right_3_joint
    - arm_right_4_joint
    - arm_right_5_joint
    - arm_right_6_joint
    - arm_right_7_joint
  base_frame: base_link
  tip_frame: gripper_right_base_link
  command: joint_trajectory
  command_topic: arm_right_controller/joint_trajectory
  rate: 100
  # A heavy, stiff arm: slower, and on a shorter lead.
  max_joint_speed: 0.4
  max_joint_acceleration: 2.0
  max_linear_speed: 0.2
  lead: 0.04

simulation:
  model: talos_place
  disturbance: talos_push
  home: [0.0, -0.3, 0.0, -1.4, 0.0, 0.0, 0.0]
  # Ours, not PAL's: far softer than the real position loops, so that a push shows.
  stiffness: [300.0, 300.0, 300.0, 300.0, 200.0, 200.0, 200.0]
  damping: [20.0, 20.0, 15.0, 15.0, 5.0, 5.0, 5.0]
  armature: 0.05
  compensated: true
