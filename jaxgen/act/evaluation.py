"""Scores of a take, from its arrays and the scene alone. docs/act.md defines them."""

import numpy as np

from jaxgen import physcene
from jaxgen.act.export.glb import stage_for
from jaxgen.act.take import Take
from jaxgen.geometry.transforms import Z, about

_TRUNK_AND_LEGS, _HANDS = slice(0, 16), slice(22, 24)
_DEEP, _NEAR = 0.03, 0.05  # Metres.


def _depths(
    points: np.ndarray, centre: np.ndarray, turn: np.ndarray, size: np.ndarray
) -> np.ndarray:
    """Of points (frames, n, 3) in a box, which may move. Outside it they are negative."""
    local = (points - np.reshape(centre, (-1, 1, 3))) @ turn
    return (np.divide(size, 2) - np.abs(local)).min(axis=-1)


class Judge:
    def __init__(self, scene: "physcene.Scene | physcene.HouseScene", take: Take) -> None:
        self._stage, self._take = stage_for(scene, take)[0], take
        self._items = {item.id: item for item in self._stage.objects}

    def _place(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """An object's centre and rotation in every frame."""
        take, item, frames = self._take, self._items[name], len(self._take.motion.joints)
        if name not in take.object_ids:
            return np.tile(item.position, (frames, 1)), np.tile(about(Z, item.yaw), (frames, 1, 1))
        column = take.object_ids.index(name)
        return take.object_position[:, column], take.object_rotation[:, column]

    def in_furniture(self) -> np.ndarray:
        """The frames with a joint of the trunk or legs deep in the box of what is not sat on."""
        take, joints = self._take, self._take.motion.joints[:, _TRUNK_AND_LEGS]
        inside = np.zeros(len(joints), bool)
        for name, item in self._items.items():
            if not (item.on or item.underfoot or name in take.doors):
                own = _depths(joints, *self._place(name), np.array(item.size)).max(axis=1) > _DEEP
                for step in np.flatnonzero(np.equal(take.step_action, "sit")):
                    if take.step_object[step] == name:  # Until the person is up again.
                        later = [
                            i
                            for i in range(step + 1, len(take.step_action))
                            if take.step_action[i] != "wait"
                        ]
                        stop = (
                            take.step_frames[later[0], 0] + 2 * take.motion.fps if later else None
                        )
                        own[take.step_frames[step, 0] : stop] = False
                inside |= own
        return inside

    def in_wall(self) -> np.ndarray:
        """The frames with any joint in a wall."""
        joints, boxes = self._take.motion.joints, (wall.box() for wall in self._stage.walls)
        depths = [
            _depths(joints, c, about(Z, yaw), np.array(size)).max(axis=1) for c, size, yaw in boxes
        ]
        return np.max(depths, axis=0) > 0

    def _is_seated(self, name: str, frame: int) -> bool:
        centre, turn = (rows[frame] for rows in self._place(name))
        hips = (self._take.motion.joints[frame, 1:3].mean(axis=0) - centre) @ turn
        hips[2] += self._items[name].size[2] / 2
        low, high = self._items[name].built.bounds.swapaxes(0, 1)
        under = ((low[:, :2] - 0.02 <= hips[:2]) & (hips[:2] <= high[:, :2] + 0.02)).all(axis=1)
        return bool((np.abs(hips[2] - high[under, 2] - 0.09) < 0.07).any())

    def _is_worked(self, name: str, joint_name: str, frames: slice, *, opens: bool) -> bool:
        item, take = self._items[name], self._take
        joint = next(x.joint for x in item.built.moving if f"{name}_{x.name}" == joint_name)
        assert joint is not None
        values = take.joint_values[frames, take.joint_names.index(joint_name)]
        handles = np.array([joint.handle] * 2)
        handles[1, 0] -= 0.12 * (name in take.doors)  # A room's door has one on each side.
        centre, turn = (rows[frames.start] for rows in self._place(name))
        handles = (joint.moved(handles, values) - Z * item.size[2] / 2) @ turn.T + centre
        gaps = np.linalg.norm(take.motion.joints[frames, _HANDS, None] - handles[:, None], axis=-1)
        held = gaps.min(axis=(1, 2))[1:][np.diff(values) != 0].max() <= _NEAR
        return bool(held and (values[-1] >= 0.7 * joint.limits[1] if opens else values[-1] == 0))

    def hand_gaps(self, name: str) -> np.ndarray:
        """Metres from the nearer hand to an object's box, in each frame."""
        centre, turn = self._place(name)
        local = (self._take.motion.joints[:, _HANDS] - centre[:, None]) @ turn
        beyond = np.maximum(np.abs(local) - np.divide(self._items[name].size, 2), 0)
        return np.linalg.norm(beyond, axis=-1).min(axis=1)

    def _rests(self, name: str, support: str, frame: int) -> bool:
        bottom = self._place(name)[0][frame] - Z * self._items[name].size[2] / 2
        if not support:
            return bool(abs(bottom[2]) < 0.01)
        item, take = self._items[support], self._take
        centre, turn = (rows[frame] for rows in self._place(support))
        point, bounds = (
            (bottom - centre) @ turn + Z * item.size[2] / 2,
            [item.built.links[0].bounds],
        )
        for link in item.built.moving:
            if (
                (joint := f"{support}_{link.name}") in take.joint_names
                and link.joint
                and link.joint.kind == "slide"
            ):
                bounds.append(
                    link.bounds
                    + take.joint_values[frame, take.joint_names.index(joint)]
                    * np.array(link.joint.axis)
                )
        low, high = np.concatenate(bounds).swapaxes(0, 1)
        under = ((low[:, :2] <= point[:2]) & (point[:2] <= high[:, :2])).all(axis=1)
        return bool((np.abs(point[2] - high[under, 2]) < 0.015).any())

    def failed(self) -> list[int]:
        """The steps, counted from 0, whose outcome is not what was asked."""
        take, failed = self._take, []
        steps = zip(
            take.step_action, take.step_object, take.step_target, take.step_frames, strict=True
        )
        for index, (action, name, target, (start, stop)) in enumerate(steps):
            done = True
            if action == "sit":
                done = self._is_seated(name, stop - 1)
            elif target in take.joint_names and action in ("open", "close", "push", "pull"):
                done = self._is_worked(
                    name, target, slice(start, stop), opens=action in ("open", "pull")
                )
            elif action in ("pick_up", "put", "push", "pull"):
                moves = (
                    np.linalg.norm(np.diff(self._place(name)[0][start:stop], axis=0), axis=1) > 1e-3
                )
                moves &= ~np.diff(take.joint_values[start:stop], axis=0).any(axis=1)  # In a drawer.
                done = (
                    moves.any()
                    and np.percentile(self.hand_gaps(name)[start + 1 : stop][moves], 95) <= _NEAR
                )
                done = done and (action != "put" or self._rests(name, target, stop - 1))
            failed += [index] * (not done)
        return failed
