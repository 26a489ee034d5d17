# Someone pushes the hand to the robot's right for a second.
pushes:
  - {start: 3.0, duration: 1.0, force: [0.0, -28.0, 0.0]}
