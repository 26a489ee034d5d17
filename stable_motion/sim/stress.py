"""Run many episodes, on every core, and sum them up."""

import json
import multiprocessing
import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import cache, partial

import numpy as np

from stable_motion.control.settings import Settings
from stable_motion.errors import StableMotionError
from stable_motion.files import PathLike, write_atomically
from stable_motion.loading import load
from stable_motion.sim.course import run_course
from stable_motion.sim.episode import run_episode
from stable_motion.sim.loop import Loop
from stable_motion.sim.verdict import Episode, allowed_errors

_LISTED = 5  # failures in the printed report
_STALLS = 0.02  # the share of free goals that obstacles may keep the arm from


def episodes(
    settings: Settings, count: int, seed: int, jobs: int, obstacles: bool = False
) -> Iterator[Episode]:
    """In order. The results do not depend on `jobs`."""
    if not settings.tip_frame:
        raise StableMotionError("The episodes push the hand, so set `tip_frame`.")
    _loop(settings).robot.kinematics.tree.check_link(settings.tip_frame)  # mistakes show here, once
    if obstacles and settings.state == "pose":
        raise StableMotionError(
            "--obstacles judges the whole arm, so it needs `state` joint_states."
        )
    one = partial(_episode, run_course if obstacles else run_episode, settings, seed)
    if jobs == 1:
        yield from map(one, range(count))
        return
    # Ctrl-C reaches every process; the workers leave it to this one, which ends them.
    deaf = (signal.SIGINT, signal.SIG_IGN)
    with multiprocessing.get_context("spawn").Pool(min(jobs, count), signal.signal, deaf) as pool:
        yield from pool.imap(one, range(count))


@cache
def _loop(settings: Settings) -> Loop:
    return Loop(load(settings.model), settings)


def _episode(run: Callable[..., Episode], settings: Settings, seed: int, index: int) -> Episode:
    return run(_loop(settings), seed, index)


class Report:
    def __init__(self, settings: Settings, seed: int, results: Sequence[Episode]) -> None:
        self._settings, self._seed, self._episodes = settings, seed, results
        self._allowed = allowed_errors(_loop(settings))
        free = [episode for episode in results if not episode.stopping_fault]
        stopped = [episode for episode in results if episode.stopping_fault]
        self._nearest = min((e.nearest for e in results if e.nearest is not None), default=None)
        stalled = [episode for episode in free if episode.state == "stalled"]
        excused = stalled if self._nearest is not None else []
        errors = [list(episode.errors.values()) for episode in free if episode not in excused]
        self._errors = np.reshape(errors, (-1, len(self._allowed)))
        self._loads = {name: [e.loads[name] for e in results] for name in results[0].loads}
        too_many = excused if len(excused) > _STALLS * len(free) else []
        self.failed = [episode for episode in results if episode.failures or episode in too_many]
        worst = self._errors.max(axis=0, initial=0.0).tolist()
        self.summary = {
            "episodes": len(results),
            "failed": len(self.failed),
            "refused_starts": sum(episode.refused for episode in results),
            "without_stopping_fault": len(free),
            "arrived": sum(episode.state == "reached" for episode in free),
            "with_stopping_fault": len(stopped),
            "limit_violations": sum(bool(episode.violations) for episode in results),
        }
        if self._nearest is not None:
            self.summary["contacts"] = sum(bool(episode.contact) for episode in results)
        self._endings = Counter(episode.state for episode in stopped)
        self._worst = dict(zip(self._allowed, worst, strict=True))

    def __str__(self) -> str:
        counts = self.summary
        worst = " and ".join(f"{value:.2g} {unit}" for unit, value in self._worst.items())
        endings = ", ".join(f"{count} {state}" for state, count in self._endings.items())
        among = self._nearest is not None
        kind = "covered goals" if among else "stopping faults"
        lines = [
            self._title,
            f"  arrived           {counts['arrived']} of the {counts['without_stopping_fault']} "
            + ("with a free goal" if among else "without a stopping fault"),
            f"  worst error       {worst}",
            f"  {kind:18}{counts['with_stopping_fault']}" + (endings and f": {endings}"),
            f"  limit violations  {counts['limit_violations']}",
            f"  refused starts    {counts['refused_starts']}, each drawn again",
        ]
        if self._nearest is not None:
            nearest = f"the least distance was {1000 * self._nearest:.1f} mm"
            lines.append(f"  contacts          {counts['contacts']}; {nearest}")
        lines += [
            f"  episode {e.index}: {'; '.join(e.failures) or e.state} ({e.reason})"
            for e in self.failed[:_LISTED]
        ]
        return "\n".join(lines)

    @property
    def _title(self) -> str:
        verdict = f"{len(self.failed)} FAILED" if self.failed else "all passed"
        return f"{len(self._episodes)} episodes on {self._settings.robot}: {verdict}"

    def save_json(self, path: PathLike) -> None:
        content = {
            "seed": self._seed,
            "settings": self._settings.model_dump(exclude={"robot_description"}),
            "summary": self.summary | {"worst_error": self._worst},
            "episodes": [asdict(episode) for episode in self._episodes],
        }
        write_atomically(path, json.dumps(content, indent=1).encode())

    def save_picture(self, path: PathLike) -> None:
        from stable_motion.evaluate.plots import plot_stress, save

        save(plot_stress(self._errors, self._allowed, self._loads, self._title), path)
