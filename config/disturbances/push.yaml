# Someone leans on the hand for a second, over halfway through the motion.
seed: 0
pushes:
  - {start: 3.5, duration: 1.0, force: [0.0, 0.0, -25.0]}
