"""Step a model's graph on ONNX Runtime. Nothing here depends on the method."""

import math
from numbers import Integral, Real

import numpy as np
import onnxruntime as ort
from numpy.typing import ArrayLike

from stable_motion import model_file
from stable_motion.arrays import Array, as_array
from stable_motion.errors import StableMotionError
from stable_motion.files import PathLike, write_atomically
from stable_motion.leash import Leash
from stable_motion.spaces import MAX_SIZE, SPACES
from stable_motion.variations import Variations

_STEPS_PER_DURATION = 400  # a longer step is split, since Euler would leave the taught path
_MAX_SUBSTEPS = 400
_MAX_ROLLOUT_NUMBERS = 500_000_000


class Model:
    """A learned motion. Get one from `fit` or `load`; threads may share it.

    The graph steps points: a state's `dimension` coordinates in the chart and then, for a motion
    that retraces itself, its progress. `taught_paths` and `box` are in the chart alone.
    """

    def __init__(self, graph: bytes, metadata: model_file.Metadata) -> None:
        self.graph = graph
        self.metadata = metadata
        self.geometry = SPACES[metadata.space](np.array(metadata.goal))
        self.size = len(metadata.goal)
        self.max_dt = metadata.duration / _STEPS_PER_DURATION
        self.dimension = len(self.geometry.weights)
        self.taught_paths = list(np.array(metadata.demonstrations)[..., : self.dimension])
        self.box = np.array(metadata.box)[:, : self.dimension]
        self.scales = np.full(len(metadata.box[0]), metadata.reach)  # each axis's typical size
        self.variations = Variations(metadata, self.geometry)
        options = ort.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_reuse = False  # its book-keeping costs more than these tensors do
        options.log_severity_level = 3
        self._session = ort.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self.varies = any(given.name == "z" for given in self._session.get_inputs())

    @property
    def space(self) -> str:
        return self.metadata.space

    @property
    def names(self) -> list[str] | None:
        return self.metadata.names

    @property
    def goal(self) -> Array:
        return self.geometry.goal.copy()

    @property
    def starts(self) -> Array:
        """The (n, size) first states of the demonstrations."""
        return np.array(self.metadata.starts)

    @property
    def duration(self) -> float:
        """The mean duration of the demonstrations, in seconds."""
        return self.metadata.duration

    @property
    def routes(self) -> int:
        """How many different routes were taught; they are numbered from 0."""
        return self.variations.count

    @property
    def has_progress(self) -> bool:
        """Whether a motion carries a progress coordinate, as one that retraces itself must."""
        return self.metadata.progress

    def save(self, path: PathLike) -> None:
        write_atomically(path, model_file.pack(self.graph, self.metadata))

    def start(
        self,
        x0: ArrayLike,
        seed: int | None = None,
        *,
        route: int | None = None,
        progress: float | None = None,
    ) -> "Motion":
        """Begin one execution at a state.

        Without a `seed` it is the typical motion on the route taught nearest. A `seed` draws one of
        the routes taught near there, and a variation on it. `route` fixes the route, and `progress`
        where in the motion to begin.
        """
        points, variations = self._begin(self.state(x0, "The start")[None], seed, route)
        return Motion(self, self._at_progress(points, progress)[0], variations[0])

    def rollout(
        self,
        starts: ArrayLike,
        dt: float,
        steps: int,
        seed: int | None = None,
        *,
        route: int | None = None,
    ) -> Array:
        """Follow the flow from (n, size) starts: (n, steps + 1, size), the starts included.

        Each row gets its own draw; the first gets that of `start` with the same seed.
        """
        first = self._rows(starts, "`starts`")
        if not isinstance(steps, Integral) or not 0 <= steps * first.size <= _MAX_ROLLOUT_NUMBERS:
            raise StableMotionError(
                f"`steps` is {steps!r}; it must be a whole number, 0 or more, that keeps the "
                f"result under {_MAX_ROLLOUT_NUMBERS:,} numbers."
            )
        count, step = self.split(dt)
        states = np.empty((len(first), steps + 1, self.size))
        states[:, 0] = first
        points, variations = self._begin(first, seed, route)
        for index in range(steps):
            before = points
            for _ in range(count):
                points = self.advance(points, step, variations)[0]
            move = before[:, : self.dimension], points[:, : self.dimension]
            states[:, index + 1] = self.geometry.step_from(states[:, index], *move)
        return states

    def lyapunov(self, states: ArrayLike, *, progress: ArrayLike | None = None) -> Array:
        """V at (n, size) states, on the branch and at the progress of a motion that starts there.

        `progress`, one number or (n,), takes the place of the latter.
        """
        points = self.locate(self._rows(states, "`states`"))
        return self.advance(self._at_progress(points, progress), 0.0)[1]

    def advance(
        self, points: Array, dt: float, variations: Array | None = None
    ) -> tuple[Array, Array]:
        """Run the graph once on (n, d) chart points: the next points, and V before the step.

        Without `variations`, all take the typical motion on the first route.
        """
        inputs = {"x": points, "dt": np.array([dt])}
        if self.varies:
            if variations is None:
                variations = self.variations.along(np.zeros(len(points), int))
            inputs["z"] = variations
        after, value = self._session.run(["x_next", "v"], inputs)
        return after, value[:, 0]

    def locate(self, states: Array) -> Array:
        """Chart (n, size) states, each on the branch that the typical motion from there takes."""
        if self.space == "euclidean" and not self.has_progress:
            return self.geometry.chart(states)
        return self.variations.begin(states)[0]

    def state(self, x: ArrayLike, what: str) -> Array:
        """One checked state of this model."""
        state = self.geometry.checked(x, self.size, what)
        if state.ndim != 1:
            raise StableMotionError(f"{what} has shape {state.shape}; give ({self.size},).")
        return state

    def split(self, dt: float) -> tuple[int, float]:
        """The number and length of the graph's steps that make up `dt`."""
        if not (isinstance(dt, (float, Real)) and 0.0 <= dt < 1e9):
            raise StableMotionError(f"`dt` is {dt!r}; give a finite number of seconds, 0 or more.")
        if dt <= self.max_dt:
            return 1, float(dt)
        count = min(math.ceil(dt / self.max_dt), _MAX_SUBSTEPS)
        return count, float(dt) / count

    def _begin(self, states: Array, seed: int | None, route: int | None) -> tuple[Array, Array]:
        check_seed(seed)
        if route is not None and not (isinstance(route, Integral) and 0 <= route < self.routes):
            raise StableMotionError(
                f"`route` is {route!r}; this model's routes are 0 to {self.routes - 1}."
            )
        return self.variations.begin(states, seed, route)

    def _at_progress(self, points: Array, progress: ArrayLike | None) -> Array:
        if progress is None:
            return points
        if not self.has_progress:
            raise StableMotionError("This model has no progress coordinate; leave `progress` out.")
        values = as_array(progress, "`progress`")
        if values.shape not in ((), (len(points),)) or not (np.abs(values) < 1e6).all():
            raise StableMotionError(
                "`progress` must be one finite number, or one for each state; it runs from 1.5 "
                "or more at the start to 0 at the end."
            )
        points[:, -1] = values * self.metadata.reach
        return points

    def _rows(self, values: ArrayLike, what: str) -> Array:
        states = np.atleast_2d(self.geometry.checked(values, self.size, what))
        if states.ndim != 2 or not len(states):
            raise StableMotionError(f"{what} has shape {states.shape}; give (n, {self.size}).")
        return states


class Motion:
    """One execution. It keeps its branch of the chart, so V never jumps at a half turn.

    Attributes:
        lyapunov: V at the state that was last stepped from.
        route: The taught route that it keeps to.
    """

    def __init__(self, model: Model, point: Array, variation: Array) -> None:
        self._model = model
        self.route = int(variation[: model.routes].argmax())
        self._geometry = model.geometry
        self._session = model._session
        # The graph reads and writes these arrays in place, which saves a third of a step's time.
        buffers = {"x": point[None].copy(), "dt": np.zeros(1)}
        buffers |= {"x_next": point[None].copy(), "v": np.zeros((1, 1))}
        if model.varies:
            buffers["z"] = variation[None].copy()
        self._buffers = buffers  # the binding holds only their addresses
        self._binding = self._session.io_binding()
        for name, buffer in buffers.items():
            bind = (
                self._binding.bind_output if name in ("x_next", "v") else self._binding.bind_input
            )
            bind(name, "cpu", 0, np.float64, buffer.shape, buffer.ctypes.data)
        self._input, self._output = buffers["x"][0], buffers["x_next"][0]
        self._before, self._after = self._input[: model.dimension], self._output[: model.dimension]
        self._leash = Leash(model.dimension, model.metadata.reach) if model.has_progress else None
        self._from = point.copy()  # where the last step began, which a leash needs
        self._dt, self._value = buffers["dt"], buffers["v"][0]
        self._session.run_with_iobinding(self._binding)

    @property
    def lyapunov(self) -> float:
        return float(self._value[0])

    @property
    def point(self) -> Array:
        """Where the last step ended, in the chart."""
        return self._after.copy()

    @property
    def progress(self) -> float | None:
        """After the last step: from 1.5 or more to 0 at the end. None if the model has none."""
        return float(self._output[-1]) / self._model.metadata.reach if self._leash else None

    @property
    def remaining(self) -> float:
        """The distance from the last step's end to the goal, in the chart, progress included."""
        return math.hypot(*self._output.tolist())

    def step(self, x: ArrayLike, dt: float) -> Array:
        """The state `dt` seconds after the measured state `x`, wherever a push has left it."""
        state = self._model.state(x, "The state")
        return self._geometry.step_from(state, self._advance(state, dt), self._after)

    def velocity(self, x: ArrayLike, dt: float) -> Array:
        """The same step as a tangent velocity; for a pose, linear then angular, in base axes."""
        before = self._advance(self._model.state(x, "The state"), dt)
        if dt == 0.0:
            raise StableMotionError("`dt` is 0; a velocity needs a step of positive length.")
        return self._geometry.tangent(before, self._after) / dt

    def _advance(self, state: Array, dt: float) -> Array:
        """Step into `_after`, and return the chart point that was stepped from."""
        count, self._dt[0] = self._model.split(dt)
        self._before[:] = before = self._geometry.chart(state, self._after)
        if self._leash:
            step = self._output - self._from
            share = self._leash.share(step[:-1], before - self._from[:-1])
            self._input[-1] = self._from[-1] + share * step[-1]
            self._from = self._input.copy()
        self._session.run_with_iobinding(self._binding)
        for _ in range(count - 1):
            self._input[:] = self._output
            self._session.run_with_iobinding(self._binding)
        return before


def check_narrow(model: Model, task: str) -> None:
    """For work that takes a Jacobian at each of thousands of states."""
    if not isinstance(model, Model):
        raise StableMotionError(f"{task} takes a model; `load` opens one from a file.")
    if model.dimension > MAX_SIZE:
        raise StableMotionError(
            f"{task} takes states of up to {MAX_SIZE} numbers, and this model's have {model.size}."
        )


def check_seed(seed: int | None) -> None:
    if seed is not None and not (isinstance(seed, Integral) and 0 <= seed < 2**32):
        raise StableMotionError(f"`seed` is {seed!r}; give a whole number from 0 to 2**32 - 1.")
