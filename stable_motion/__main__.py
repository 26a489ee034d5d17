"""`python -m stable_motion` is `stable-motion`."""

import sys

from stable_motion.cli import main

sys.exit(main())
