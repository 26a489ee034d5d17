# The left arm of the Unitree G1, with its pelvis welded. g1.yaml is the right one.
parameters:
  urdf: package://example-robot-data/robots/g1_description/urdf/g1_29dof_rev_1_0.urdf
  joints:
    - left_shoulder_pitch_joint
    - left_shoulder_roll_joint
    - left_shoulder_yaw_joint
    - left_elbow_joint
    - left_wrist_roll_joint
    - left_wrist_pitch_joint
    - left_wrist_yaw_joint
  base_frame: pelvis
  tip_frame: left_rubber_hand
  command: joint_position
  max_joint_speed: 0.5
  lead: 0.1

simulation:
  model: g1_left_place
  home: [0.0, 0.3, 0.0, 0.2, 0.0, 0.0, 0.0]
  stiffness: 60.0
  damping: 1.5
  armature: 0.01
