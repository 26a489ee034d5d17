# Someone shoves the hand outwards and up, two seconds into the motion.
seed: 0
pushes:
  - {start: 2.0, duration: 0.7, force: [0.0, -26.0, 14.0]}
