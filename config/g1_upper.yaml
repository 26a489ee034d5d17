# The waist and both arms of the Unitree G1, with its pelvis welded; for joint-space models.
parameters:
  urdf: package://example-robot-data/robots/g1_description/urdf/g1_29dof_rev_1_0.urdf
  joints:
    - waist_yaw_joint
    - waist_roll_joint
    - waist_pitch_joint
    - left_shoulder_pitch_joint
    - left_shoulder_roll_joint
    - left_shoulder_yaw_joint
    - left_elbow_joint
    - left_wrist_roll_joint
    - left_wrist_pitch_joint
    - left_wrist_yaw_joint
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
  model: g1_lift
  home: [0, 0, 0, 0, 0.3, 0, 0.2, 0, 0, 0, 0, -0.3, 0, 0.2, 0, 0, 0]
  # As g1_adapter has them: the waist's gains are four times the arms'.
  stiffness: [240, 240, 240, 60, 60, 60, 60, 60, 60, 60, 60, 60, 60, 60, 60, 60, 60]
  damping: [6, 6, 6, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5, 1.5]
  armature: 0.01
