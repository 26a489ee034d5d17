# cartesian_controllers for motion_generator, here for the Panda.
#   command:=pose command_topic:=cartesian_motion_controller/target_frame
controller_manager:
  ros__parameters:
    update_rate: 500
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    cartesian_motion_controller:
      type: cartesian_motion_controller/CartesianMotionController

cartesian_motion_controller:
  ros__parameters:
    robot_base_link: panda_link0  # `base_frame`: a pose in any other frame is dropped
    end_effector_link: panda_hand_tcp  # `tip_frame`
    command_interfaces: [position]
    joints: [panda_joint1, panda_joint2, panda_joint3, panda_joint4, panda_joint5, panda_joint6, panda_joint7]
    # Gentle first values; raise them until the hand keeps within `linear_lead` of its target.
    solver:
      error_scale: 1.0
      iterations: 10
    pd_gains:
      trans_x: {p: 1.0}
      trans_y: {p: 1.0}
      trans_z: {p: 1.0}
      rot_x: {p: 0.5}
      rot_y: {p: 0.5}
      rot_z: {p: 0.5}
