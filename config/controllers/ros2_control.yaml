# ros2_control's controllers for motion_generator, here for the G1's right arm. Put your own joints
# in, in the order of your robot file, and activate one of the three. gz_ros2_control takes this
# same file in its <parameters>.
controller_manager:
  ros__parameters:
    update_rate: 500
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    position_controller:
      type: forward_command_controller/ForwardCommandController
    velocity_controller:
      type: forward_command_controller/ForwardCommandController
    trajectory_controller:
      type: joint_trajectory_controller/JointTrajectoryController

# command:=joint_position command_topic:=position_controller/commands
position_controller:
  ros__parameters:
    interface_name: position
    joints:
      - right_shoulder_pitch_joint
      - right_shoulder_roll_joint
      - right_shoulder_yaw_joint
      - right_elbow_joint
      - right_wrist_roll_joint
      - right_wrist_pitch_joint
      - right_wrist_yaw_joint

# command:=joint_velocity command_topic:=velocity_controller/commands
velocity_controller:
  ros__parameters:
    interface_name: velocity
    joints:
      - right_shoulder_pitch_joint
      - right_shoulder_roll_joint
      - right_shoulder_yaw_joint
      - right_elbow_joint
      - right_wrist_roll_joint
      - right_wrist_pitch_joint
      - right_wrist_yaw_joint

# command:=joint_trajectory command_topic:=trajectory_controller/joint_trajectory
trajectory_controller:
  ros__parameters:
    command_interfaces: [position]
    state_interfaces: [position, velocity]
    # Otherwise each message starts again from the measured state, and the arm sags or crawls.
    interpolate_from_desired_state: true
    joints:
      - right_shoulder_pitch_joint
      - right_shoulder_roll_joint
      - right_shoulder_yaw_joint
      - right_elbow_joint
      - right_wrist_roll_joint
      - right_wrist_pitch_joint
      - right_wrist_yaw_joint
