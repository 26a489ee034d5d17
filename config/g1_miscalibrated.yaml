# The G1's right arm behind a faulty velocity controller, for trying a policy (docs/policies.md).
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
  command: joint_velocity
  max_joint_speed: 0.5
  lead: 0.1

simulation:
  model: g1_policy
  home: [0.0, -0.3, 0.0, 0.2, 0.0, 0.0, 0.0]
  stiffness: 60.0
  damping: 1.5
  armature: 0.01
  # A row for each joint. The gains are wrong, neighbours are coupled, and the wrist rolls backwards.
  velocity_response:
    - [1.4, 0.3, 0.0, 0.0, 0.0, 0.0, 0.0]
    - [-0.3, 0.7, 0.0, 0.0, 0.0, 0.0, 0.0]
    - [0.0, 0.4, 1.2, 0.0, 0.0, 0.0, 0.0]
    - [0.4, 0.0, 0.0, 0.8, 0.0, 0.0, 0.0]
    - [0.0, 0.0, 0.0, 0.3, -0.9, 0.0, 0.0]
    - [0.0, 0.0, 0.0, 0.0, 0.0, 0.9, 0.6]
    - [0.0, 0.0, 0.0, 0.0, 0.0, -0.6, 1.3]
