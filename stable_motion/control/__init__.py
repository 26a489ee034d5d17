"""From a model and measurements to commands, as plain objects that know nothing of ROS."""
