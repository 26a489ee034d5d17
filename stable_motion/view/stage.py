"""Draw a sight in three dimensions. Only changes are sent, so a still page costs nothing."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pinocchio as pin
import trimesh
import viser

from stable_motion.arrays import Array, norm
from stable_motion.errors import StableMotionError
from stable_motion.view import solids
from stable_motion.view.meshes import triangles
from stable_motion.view.sight import NO_PATHS, Sight
from stable_motion.view.solids import Colour, Solid

PIN_HEIGHT = 0.11  # m
_UNLIT: dict[str, Any] = {"cast_shadow": False, "receive_shadow": False}
_SOMEWHERE = np.array([[0.0, 0.0, -0.2], [0.4, 0.0, 0.8]])  # until the motion is known
_SIDE = np.array([1.0, -0.62, 0.42])  # from which the camera looks, at an arm on the right


class Stage:
    """Attributes: `hand` and `goal`, to take hold of; `on_obstacle`, told of each new one."""

    def __init__(self, server: viser.ViserServer, sight: Sight) -> None:
        self._server, self._scene, self._sight = server, server.scene, sight
        scene = server.scene
        # Shadows and reflections take most of a frame's time where there is no GPU.
        scene.configure_environment_map(None)
        scene.configure_default_lights(False, cast_shadow=False)
        scene.add_light_hemisphere(
            "/sky", ground_color=(110, 110, 120), intensity=1.7, position=(0.0, 0.0, 1.0)
        )
        scene.add_light_directional("/sun", intensity=1.9, position=(2.0, -0.6, 2.0))
        self.hand = self.ball("/hand", 0.05, solids.TRAIL, 0.3)
        flag = _pin()
        self.goal = scene.add_mesh_simple(
            "/goal", flag.vertices, flag.faces, color=solids.GOAL, visible=False, **_UNLIT
        )
        self.on_obstacle: Callable[[str, Any], None] = lambda key, handle: None
        self._drawn: dict[str, Any] = {}
        self._lines: dict[str, Any] = {}
        self._links: dict[str, Any] = {}
        self._obstacles: dict[str, tuple[Solid, Any]] = {}
        self._count = 0
        self._arrows: Any = None
        self._aimed = False
        self._aim(_SOMEWHERE)

    def ball(self, name: str, radius: float, colour: Colour, opacity: float) -> Any:
        return self._scene.add_icosphere(
            name, radius, colour, opacity=opacity, visible=False, **_UNLIT
        )

    def paths(self, name: str, paths: list[Array], colour: Colour, thickness: float) -> None:
        if not self._changed(name, paths):
            return
        pairs = [np.stack([path[:-1], path[1:]], axis=1) for path in paths if len(path) > 1]
        if pairs and name in self._lines:
            self._lines[name].points = np.concatenate(pairs, dtype=np.float32)
        elif pairs:
            self._lines[name] = self._scene.add_line_segments(
                name, np.concatenate(pairs), colour, thickness=thickness, thickness_units="screen"
            )
        if name in self._lines:
            self._lines[name].visible = bool(pairs)

    def draw(self, with_model: bool = True) -> None:
        sight = self._sight
        if self._changed("body", sight.body):
            self._build()
        with self._server.atomic():
            for link, frame in self._links.items():
                if self._changed(frame.name, pose := sight.locate(link)):
                    put(frame, pose)
            put(self.hand, sight.hand)
            put(
                self.goal,
                pin.SE3(np.eye(3), sight.goal.translation)
                if sight.goal is not None and with_model
                else None,
            )
            for name, (colour, thickness) in solids.PATHS.items():
                paths = getattr(sight, name) if with_model else NO_PATHS
                self.paths(f"/{name}", paths, colour, thickness)
            self._draw_obstacles()
            self._draw_pushes()
        if sight.taught and not self._aimed:
            self._aimed = True
            self._aim(np.vstack(sight.taught))

    def _changed(self, name: str, value: Any) -> bool:
        changed = self._drawn.get(name) is not value
        self._drawn[name] = value
        return changed

    def _build(self) -> None:
        sight = self._sight
        for number, solid in enumerate(sight.body):
            if solid.frame not in self._links:
                name = f"/robot/link_{len(self._links)}"  # a link's own name may hold anything
                self._links[solid.frame] = self._scene.add_frame(name, show_axes=False)
            try:
                for part in self._add(f"{self._links[solid.frame].name}/{number}", solid):
                    put(part, solid.pose)
            except StableMotionError as error:
                sight.problems = [*sight.problems, f"{solid.frame} is not drawn: {error}"]

    def _add(self, name: str, solid: Solid, opacity: float | None = None) -> list[Any]:
        return [
            self._scene.add_mesh_simple(
                f"{name}_{number}",
                mesh.vertices,
                mesh.faces,
                color=colour,
                opacity=opacity,
                flat_shading=solid.kind != "sphere",
                **_UNLIT,
            )
            for number, (mesh, colour) in enumerate(triangles(solid))
        ]

    def _draw_obstacles(self) -> None:
        known = self._sight.obstacles
        for key, (drawn, handle) in list(self._obstacles.items()):
            if key not in known or (known[key].kind, known[key].size) != (drawn.kind, drawn.size):
                handle.remove()
                del self._obstacles[key]
        for key, solid in known.items():
            if key not in self._obstacles:
                self._count += 1
                (handle,) = self._add(f"/obstacles/{self._count}", solid, 0.8)
                self._obstacles[key] = solid, handle
                self.on_obstacle(key, handle)
            put(self._obstacles[key][1], solid.pose)

    def _draw_pushes(self) -> None:
        ends = self._sight.arrows()
        if ends and self._arrows is None:
            self._arrows = self._scene.add_arrows(
                "/pushes",
                np.array(ends),
                solids.PUSH,
                shaft_radius=0.008,
                head_radius=0.022,
                head_length=0.05,
            )
        elif ends:
            self._arrows.points = np.array(ends, np.float32)
        if self._arrows is not None:
            self._arrows.visible = bool(ends)

    def _aim(self, points: Array) -> None:
        """At the motion, with enough of the robot around it."""
        middle = points.mean(axis=0)
        side = _SIDE * [1.0, -1.0 if middle[1] > 0.05 else 1.0, 1.0]
        distance = max(1.1, 3.0 * float(norm(middle)), 3.0 * float(norm(points - middle).max()))
        camera = self._server.initial_camera
        camera.fov, camera.look_at = 0.8, middle * [0.7, 0.7, 1.0]
        camera.position = camera.look_at + distance * side / norm(side)


def _pin() -> trimesh.Trimesh:
    """Its head stays in reach of the mouse when the hand has arrived at its point."""
    top = [0.0, 0.0, PIN_HEIGHT]
    point, head = (trimesh.creation.icosphere(2, radius) for radius in (0.008, 0.022))
    needle = trimesh.creation.cylinder(0.002, segment=[[0.0] * 3, top], sections=8)
    return trimesh.util.concatenate([point, needle, head.apply_translation(top)])


def put(handle: Any, pose: pin.SE3 | None) -> None:
    """Move a thing to a pose; without one, hide it."""
    handle.visible = pose is not None
    if pose is not None:
        values = pin.SE3ToXYZQUAT(pose).round(4)
        handle.position, handle.wxyz = values[:3], values[[6, 3, 4, 5]]
