"""The parameters of the nodes around the generator, which all see the same model and robot."""

from pydantic import Field

from stable_motion.control.settings import Settings

HAND_TOPIC = "sim/hand"  # the tool's true pose
STATUS_TOPIC = "motion_generator/status"


class SceneSettings(Settings):
    disturbance: str = Field("", description="Scenario file, or a shipped one's name.")
    once: bool = Field(False, description="Exit when the motion ends; non-zero unless it arrived.")
    sim: str = Field("mujoco", description="The simulator.")
    gui: bool = Field(False, description="Open Gazebo's window.")
    picture: str = Field("", description="Where to save the taught and travelled paths.")
