# MoveIt Servo for motion_generator; load it after your robot's own Servo configuration.
#   command:=twist command_topic:=servo_node/delta_twist_cmds
#   command:=pose command_topic:=servo_node/pose_target_cmds
/**:
  ros__parameters:
    moveit_servo:
      command_in_type: speed_units  # otherwise twists are multiplied by `scale`
      scale:  # with speed_units these are caps, in m/s and rad/s: keep them above ours
        linear: 0.4
        rotational: 1.2
      incoming_command_timeout: 0.1
      apply_twist_commands_about_ee_frame: true
