# A real Franka FR3 under franka_ros2, for sim:=none. Its URDF comes from robot_description.
parameters:
  joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
  base_frame: fr3_link0
  tip_frame: fr3_link8  # the flange; fr3_hand_tcp with the Franka Hand
  # Rough position commands make the FR3 fault, so this is its effort-based controller.
  command: joint_trajectory
  command_topic: fr3_arm_controller/joint_trajectory
  # Its joint_states is a 30 Hz republisher that puts new stamps on old values.
  state_topic: franka/joint_states
  rate: 200
  max_joint_speed: 0.5
  max_joint_acceleration: 3.0
  lead: 0.04  # 24 Nm at the stiffest joints
