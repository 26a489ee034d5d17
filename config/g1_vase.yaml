# The G1's right hand puts a flower into a vase, which its moving left hand holds.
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
  goal_frame: left_rubber_hand
  goal: [0.04, -0.192, 0.11, 0.0, 0.0, 0.3193, 0.9477]

simulation:
  model: g1_insert
  disturbance: none
  home: [0.0, -0.3, 0.0, 0.2, 0.0, 0.0, 0.0]
  stiffness: 60.0
  damping: 1.5
  armature: 0.01
  sway:  # raises the vase by 8 cm and lowers it, at up to 5 cm/s
    joints:
      - left_shoulder_pitch_joint
      - left_shoulder_roll_joint
      - left_shoulder_yaw_joint
      - left_elbow_joint
      - left_wrist_roll_joint
      - left_wrist_pitch_joint
      - left_wrist_yaw_joint
    home: [-0.49, 0.08, -0.1, 0.72, -0.15, -0.26, -0.25]
    reach: [-0.48, 0.14, -0.1, 0.12, -0.21, 0.32, -0.18]
    period: 5.0
    times: 4
  props:
    - {link: left_rubber_hand, shape: cylinder, size: [0.08, 0.08, 0.12], position: [0.1, -0.09, -0.01]}
    - {link: right_rubber_hand, shape: cylinder, size: [0.006, 0.006, 0.2], position: [0.11, 0.045, -0.02]}
    - {link: right_rubber_hand, shape: sphere, size: [0.04, 0.04, 0.04], position: [0.11, 0.045, 0.09]}
