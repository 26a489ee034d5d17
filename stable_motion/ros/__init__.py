"""Thin ROS 2 nodes, and the list of processes that bring a robot up."""
