"""Every parameter of the motion generator, declared once with its type, range and text."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, model_validator

from stable_motion.errors import StableMotionError
from stable_motion.files import find
from stable_motion.schema import Record

Positive = Annotated[float, Field(gt=0.0)]
PerJoint = Positive | tuple[Positive, ...]
Command = Literal["joint_position", "joint_velocity", "joint_trajectory", "twist", "pose"]


def _field(default: Any, text: str, **limits: Any) -> Any:
    return Field(default, description=text, **limits)


class Settings(Record):
    """SI units throughout. A pose is x y z qx qy qz qw."""

    robot: str = _field("", "Robot file, or a shipped one's name; it gives these their defaults.")
    model: str = _field("", "Model file, or a shipped one's name.")
    urdf: str = _field(
        "", "Path or `package://` address; if empty, the `robot_description` parameter or topic."
    )
    robot_description: str = _field("", "The URDF as text.")
    joints: tuple[str, ...] = _field((), "The controlled joints, in the controller's order.")
    base_frame: str = _field("", "Frame of goals, poses and twists; if empty, the URDF's root.")
    tip_frame: str = _field("", "The URDF frame that a Cartesian model moves.")
    tool: tuple[float, ...] = _field((), "Position or pose of the tool on the tip.")
    goal: tuple[float, ...] = _field(
        (), "Where the motion ends: a position, a pose, or a value for each of `joints`."
    )
    goal_frame: str = _field(
        "", "A URDF frame that the goal is given in, and moves with; if empty, `base_frame`."
    )
    scale: Positive = _field(
        1.0, "Size of the motion about its goal; turns of the hand keep theirs."
    )
    workspace: tuple[float, ...] = _field(
        (), "A box that the hand stays in: least x y z, then greatest x y z."
    )
    clearance: Positive = _field(0.02, "Distance that the arm keeps from obstacles, m.", le=0.5)
    self_collision: bool = _field(True, "Keep the arm clear of the robot's own links.")
    self_clearance: Positive = _field(0.01, "Distance that it keeps from those, m.", le=0.5)
    allowed_contacts: tuple[str, ...] = _field(
        (), "Links that may touch, as `link:link`; a link alone may touch any."
    )
    hand_radius: Positive = _field(
        0.05,
        "Of the ball that stands in for an offset `tool`, or a hand of unknown shape, m.",
        le=1.0,
    )
    state: Literal["joint_states", "pose"] = _field(
        "joint_states", "What is measured: `joint_states` or `pose`."
    )
    command: Command = _field(
        "joint_position",
        "What is commanded: `joint_position`, `joint_velocity`, `joint_trajectory`, `twist` or "
        "`pose`.",
    )
    state_topic: str = _field("", "If empty, `joint_states` or `ee_pose`.")
    command_topic: str = _field("commands", "The controller's command topic.", min_length=1)
    rate: float = _field(500.0, "Commands a second.", ge=20.0, le=2000.0)
    speed: Positive = _field(
        1.0, "Time scale; can change while running, and lifts no limit.", le=10.0
    )
    state_timeout: Positive = _field(0.1, "Age in seconds at which a state is stale.", le=1.0)
    hold_timeout: Positive = _field(
        1.0,
        "Seconds that the arm may be held before the run is `stalled`; simulations set 10.",
        le=60.0,
    )
    watchdog: bool = _field(
        False, "Start only while a watchdog can reach the controller; the launch sets it."
    )
    seed: int = _field(-1, "The variation to run; -1 is the typical motion.", ge=-1, lt=2**32)
    route: int = _field(
        -1, "The taught route to take; -1 leaves it to the start and `seed`.", ge=-1
    )
    autostart: bool = _field(False, "Start once, as soon as the state is complete.")
    max_joint_speed: Positive = _field(
        0.5,
        "rad/s or m/s; the URDF's limit applies where lower. "
        "A prismatic joint keeps to the linear limits too.",
    )
    max_joint_acceleration: Positive = _field(4.0, "rad/s² or m/s².")
    max_joint_jerk: Positive = _field(200.0, "rad/s³ or m/s³.")
    max_linear_speed: Positive = _field(0.25, "Of the hand, m/s.")
    max_linear_acceleration: Positive = _field(2.0, "Of the hand, m/s².")
    max_linear_jerk: Positive = _field(100.0, "Of the hand, m/s³.")
    max_angular_speed: Positive = _field(1.0, "Of the hand, rad/s.")
    max_angular_acceleration: Positive = _field(8.0, "Of the hand, rad/s².")
    max_angular_jerk: Positive = _field(400.0, "Of the hand, rad/s³.")
    lead: Positive = _field(0.1, "How far a position command may lead a joint, rad.", le=0.1)
    linear_lead: Positive = _field(
        0.05, "The same for a prismatic joint, or each axis of a pose, m.", le=0.1
    )
    angular_lead: Positive = _field(0.2, "And about each axis of a pose, rad.", le=0.5)
    joint_tolerance: Positive = _field(0.003, "`reached` needs each joint this near its goal, rad.")
    linear_tolerance: Positive = _field(0.002, "`reached` needs the hand this near its goal, m.")
    angular_tolerance: Positive = _field(0.008, "And its orientation this near, rad.")

    @property
    def commands_joints(self) -> bool:
        return self.command.startswith("joint_")

    @property
    def commands_position(self) -> bool:
        return self.command in ("joint_position", "joint_trajectory", "pose")

    @property
    def states_from(self) -> str:
        return self.state_topic or ("ee_pose" if self.state == "pose" else "joint_states")

    @model_validator(mode="after")
    def _consistent(self) -> "Settings":
        if self.state == "pose" and self.commands_joints:
            raise ValueError("with `state` pose, `command` must be twist or pose")
        if len(set(self.joints)) != len(self.joints):
            raise ValueError("`joints` names a joint twice")
        box = self.workspace
        if box and (len(box) != 6 or any(box[axis] >= box[axis + 3] for axis in range(3))):
            raise ValueError("`workspace` must be the least x y z, then the greatest x y z")
        if self.state_timeout < 1.0 / self.rate:
            raise ValueError("`state_timeout` must be at least one period, 1 / `rate`")
        return self


class Sway(Record):
    """Joints that the simulation moves by itself: from `home` to `reach` and back, `times` over."""

    joints: tuple[str, ...] = Field(min_length=1)
    home: tuple[float, ...]
    reach: tuple[float, ...]
    period: Positive  # s
    times: int = Field(1, ge=0)

    @model_validator(mode="after")
    def _consistent(self) -> "Sway":
        if not len(self.joints) == len(self.home) == len(self.reach):
            raise ValueError("`sway` needs a `home` and a `reach` for each of its `joints`")
        return self


class Prop(Record):
    """Something to draw on a link. It has no weight, and nothing keeps clear of it."""

    link: str
    shape: Literal["sphere", "box", "cylinder"]
    size: tuple[Positive, Positive, Positive]
    position: tuple[float, float, float] = (0.0, 0.0, 0.0)


class Simulation(Record):
    """How the simulated arm behaves, and what it shows by default."""

    model: str = ""
    disturbance: str = "push"
    home: tuple[float, ...]  # joint positions from which a posture for the start is sought
    stiffness: PerJoint  # Nm/rad
    damping: PerJoint  # Nm s/rad
    armature: PerJoint = 0.01  # rotor inertia at the joint, kg m²
    compensated: bool = False  # whether the robot's own controller bears the arm's weight
    velocity_response: tuple[
        tuple[float, ...], ...
    ] = ()  # takes `joint_velocity` commands to motion
    sway: Sway | None = None
    props: tuple[Prop, ...] = ()


class RobotFile(Record):
    """One robot: the generator's parameters for it, and its simulation."""

    parameters: dict[str, Any]
    simulation: Simulation | None = None


def read_robot(name: str) -> tuple[Settings, Simulation | None]:
    """A robot file's settings and simulation. A relative `urdf` is taken from the file's folder."""
    path = find(name, "robot", "config", ".yaml")
    robot = RobotFile.from_yaml(path)
    settings = Settings.parse(robot.parameters, str(path))
    if settings.urdf and "://" not in settings.urdf:
        settings = settings.model_copy(update={"urdf": str(path.parent / settings.urdf)})
    return settings, robot.simulation


S = TypeVar("S", bound=Settings)


def configure(parameters: Mapping[str, Any], schema: type[S]) -> S:
    """Settings from parameters, over the defaults of the robot file that they name."""
    robot = str(parameters.get("robot", ""))
    defaults = read_robot(robot)[0].model_dump(exclude_unset=True) if robot else {}
    settings = schema.parse(defaults | dict(parameters), "Bad parameter")
    if not settings.model:
        raise StableMotionError("Set `model` to a model file, or to a shipped model's name.")
    return settings
