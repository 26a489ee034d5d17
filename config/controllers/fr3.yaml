# Give this to the FR3's controller manager after franka_ros2's own fr3_ros_controllers.yaml, whose
# effort-based trajectory controller and gains it keeps.
/**:
  fr3_arm_controller:
    ros__parameters:
      interpolate_from_desired_state: true
