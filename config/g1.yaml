# The right arm of the Unitree G1, with its pelvis welded.

# Defaults for motion_generator's parameters (docs/ros.md).
parameters:
  urdf: package://example-robot-data/robots/g1_description/urdf/g1_29dof_rev_1_0.urdf
  joints:
    - right_shoulder_pitch_joint
    - right_shoulder_roll_joint
    - right_shoulder_yaw_joint
    - right_elbow_joint
    - right_wrist_roll_joint
    - right_wrist_pitch_joint
    - right_wrist_yaw_joint
  base_frame: pelvis
  tip_frame: right_rubber_hand
  command: joint_position
  max_joint_speed: 0.5
  lead: 0.1

simulation:
  model: g1_pour
  home: [0.0, -0.3, 0.0, 0.2, 0.0, 0.0, 0.0]
  # The gains of Unitree's arm example. Torque limits come from the URDF.
  stiffness: 60.0
  damping: 1.5
  armature: 0.01
