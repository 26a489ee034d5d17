"""The parameters of the nodes around the generator, which all see the same model and robot."""

from pydantic import Field

from stable_motion.control.settings import Settings

HAND_TOPIC = "sim/hand"  # the tool's true pose
GUIDE_POSE_TOPIC = "sim/guide_pose"  # where to lead the tool of an arm that gets no commands
GUIDE_JOINTS_TOPIC = "sim/guide_joints"
GENERATOR = "motion_generator"
STATUS_TOPIC = f"{GENERATOR}/status"


class SceneSettings(Settings):
    disturbance: str = Field(
        "",
        description="Scenario file, or a shipped one's name. The launch's default is the robot "
        "file's, and it takes `none` too.",
    )
    once: bool = Field(False, description="Exit when the motion ends; non-zero unless it arrived.")
    sim: str = Field("mujoco", description="`mujoco`, `gazebo`, or `none` for a real robot.")
    gui: bool = Field(False, description="Open Gazebo's window.")
    picture: str = Field("", description="Where to save the hand's taught and travelled paths.")
    view: bool = Field(False, description="Serve the browser page.")
    port: int = Field(
        8080,
        description="The page's, on 127.0.0.1. One in use is an error; 0 takes a free one.",
        ge=0,
        le=65535,
    )
    control: bool = Field(
        False, description="Let the page command the generator; the launch sets it in a simulation."
    )
    folder: str = Field("taught", description="Where the page saves recordings and models.")
