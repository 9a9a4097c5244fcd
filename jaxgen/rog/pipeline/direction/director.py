"""Block a brief: where the person starts, and what each step makes them do."""

import dataclasses
import functools

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from jaxgen.errors import require
from jaxgen.geometry.transforms import Z, about
from jaxgen.io.documents import naming
from jaxgen.rog.body.motion import Motion
from jaxgen.rog.body.skeleton import FPS
from jaxgen.rog.datasets.generation.objects import table
from jaxgen.rog.model.walker import Walker
from jaxgen.rog.pipeline.direction.actor import Actor
from jaxgen.rog.pipeline.direction.brief import Brief
from jaxgen.rog.pipeline.direction.ground import ROOMY, Ground, evenly
from jaxgen.rog.pipeline.direction.postures import Holds
from jaxgen.rog.pipeline.direction.shot import Mark, Shot
from jaxgen.rog.pipeline.direction.things import Seat, Thing, box_round, find_seats, footprints
from jaxgen.rog.pipeline.prop import Prop, require_size
from jaxgen.rog.text.grammar import TURNS, Step
from jaxgen.rog.text.steps import HANDLING

_METRES = {"walk": (2.5, 4.0), "carry": (2.0, 3.0), "push": (1.0, 1.8), "pull": (0.8, 1.4)}
"""How far each goes if nothing says."""

_PULLED_OUT, _LEAST_TABLE = 0.55, 0.32  # Metres.


def _along(angle: float) -> np.ndarray:
    return np.array([np.cos(angle), np.sin(angle)])


def _angle(vector: np.ndarray) -> float:
    return float(np.arctan2(vector[1], vector[0]))


@functools.lru_cache(maxsize=4)
def _seats_at_origin(prop: Prop) -> list[Seat]:
    return find_seats(Thing("object", prop))


class Director:
    """Its `shot` shows the whole brief. The object starts at the origin."""

    def __init__(self, brief: Brief, walker: Walker, holds: Holds, seed: list[int]) -> None:
        self._brief, self._random = brief, np.random.default_rng(seed)
        self._actions = [step.action for step in brief.steps]
        known = "it can walk, turn, wait, sit, stand, lift, carry, put, push, pull, open and close"
        require(
            bool(self._actions), f"{brief.text!r:.80} asks for nothing that jaxgen does; {known}"
        )
        self._tables, self._first, self._leaf = list[np.ndarray](), 0, brief.leaf
        self.thing = None if brief.prop is None else self._placed(brief.prop)
        self._value, self.notes = 0.0, list[str]()
        if self._leaf:
            opens = next(x for x in self._actions if x in ("open", "close")) == "open"
            self._value = self._leaf.joint.rest if opens else self._leaf.opened
        self.shot = Shot(*self._start(), offsets=brief.offsets, pace=brief.pace, seed=[*seed, 1])
        self._actor, self._home, pace = (
            Actor(self.shot, walker, holds),
            self.shot.place,
            self.shot.pace,
        )
        if self.thing:
            self.shot.mark("object", 0, self.thing.pose[None])
        if self._leaf:
            self.shot.mark(self._leaf.joint.name, 0, np.array([self._value]))
        for number, step in enumerate(brief.steps):
            self.shot.pace = min(pace * step.speed, max(pace, 1.7))
            with naming(f'"{step.words}"'):
                self._look()
                self._do(number, step)
        self.shot.wait(0.5)
        if (spare := round((brief.seconds or 0) * FPS) + self._first - self.shot.frames) > 0:
            self.shot.add(spare)
        for start, boxes in self.shot.obstacles[:]:
            self.shot.obstacles.append(Mark(start, np.vstack([boxes, *self._tables])))
            del self.shot.obstacles[0]

    def _placed(self, prop: Prop) -> Thing:
        """As its file has it; or with no goal or seat to keep to, with any side to the person."""
        if any(action in HANDLING for action in self._actions):
            require_size(prop.size, movable=True)
        kept = self._brief.goal is not None or {"sit", "stand"} & {*self._actions}
        yaw = 0 if kept else prop.surface(int(self._random.integers(4))).yaw
        thing = Thing("object", prop, np.array([0, 0, self._brief.start_height, yaw]))
        self._stand_on_table(thing)
        return thing

    def _stand_on_table(self, thing: Thing) -> None:
        if (height := thing.pose[2]) > 0.02:
            box = thing.box()
            half = np.maximum(box[3:5] + 0.02, _LEAST_TABLE / 2)
            self._tables.append(np.r_[box[:2], height / 2, half, height / 2, box[6:]])

    def _start(self) -> tuple[np.ndarray, float]:
        brief, random, goal = self._brief, self._random, self._brief.goal
        mover = None if brief.guided is None else self._actions[brief.guided]
        line = np.zeros((1, 2)) if goal is None else goal[:, :2]
        if brief.subject is None or (mover in ("walk", "sit") and brief.from_path):
            start = line[0] if brief.from_path else np.zeros(2)
            away = np.hypot(*(line - start).T) > 0.05
            return start, _angle(line[away.argmax()] - start)
        middle, facing, distance = np.zeros(2), 0.0, random.uniform(0.5, 0.9)
        handled = next((x for x in self._actions if x in (*HANDLING, "sit", "stand")), "")
        if self._leaf:
            middle, distance = self._leaf.grip[:2], distance + 0.9
            level = (
                self._leaf.outward[:2]
                if abs(self._leaf.outward[2]) < 0.7
                else middle - self._leaf.frame[:2, 3]
            )
            facing = _angle(-level) + random.uniform(-0.5, 0.5)
        elif self.thing:
            distance += np.hypot(*self.thing.prop.size[:2]) / 2
            if mover in HANDLING:
                backward = mover == "pull" or brief.start_height > 0
                facing = _angle(line[(np.hypot(*line.T) > 0.05).argmax()]) + np.pi * backward
            elif {"sit", "stand"} & {*self._actions}:
                with naming(
                    next(f'"{x.words}"' for x in brief.steps if x.action in ("sit", "stand"))
                ):
                    facing = _seats_at_origin(self.thing.prop)[0].facing
                facing += (handled != "pull") * (
                    np.pi + random.uniform(-1.2, 1.2) * (handled != "push")
                )
                distance += random.uniform(0.2, 0.9) * (handled == "sit")
        if brief.steps[0].action == "walk":
            distance += brief.steps[0].metres or 2.0
        return middle - distance * _along(facing), facing

    def _boxes(self) -> np.ndarray:
        """All but the tables."""
        boxes = [np.zeros((0, 8))]
        if self._leaf:
            boxes.append(self._leaf.travel(self._value, self._value).boxes[0])
            boxes += [box_round(self._leaf.rest.vertices)] if len(self._leaf.rest.faces) else []
        return np.vstack(boxes)

    def _look(self, *more: BaseGeometry) -> None:
        loose = [self.thing.outline] if self.thing and not self._actor.holds(self.thing) else []
        boxes = np.vstack([self._boxes(), *self._tables])
        self.shot.ground = Ground.around(*footprints(boxes), *loose, *more)
        self.shot.surround(self._boxes())

    def _metres(self, step: Step, pace: float) -> float:
        seconds = step.seconds and step.seconds - 1.0  # Starting and stopping take time.
        if self._brief.seconds and self._actions == ["walk"] and not step.seconds:
            seconds = 0.98 * self._brief.seconds - 3.0
        slow = step.way == "backward" or step.action != "walk"
        timed = seconds is not None and max(seconds, 0.4) * min(pace, 0.6 if slow else pace)
        return step.metres or timed or self._random.uniform(*_METRES[step.action])

    def _line(self, number: int, step: Step, start: np.ndarray) -> np.ndarray:
        """Where the step takes the person or the object from `start`, as rows of x, y and z."""
        if number == self._brief.guided:
            assert self._brief.goal is not None
            return self._brief.goal
        turn = np.pi * (step.action == "pull")
        if step.way in ("left", "right") or step.action in ("walk", "carry"):
            turn = TURNS.get(step.way, 0) * (step.way != "around")
        metres = self._metres(step, self.shot.pace)
        if step.action == "pull" and "sit" in self._actions[number:]:
            metres = step.metres or _PULLED_OUT
        returns = step.way == "back" and not step.metres and step.action in ("walk", "carry")
        home = self._home * (step.action == "walk")
        if returns and np.hypot(*(home - start)) > 0.5:
            return np.r_[home, 0][None]
        return np.r_[start + metres * _along(self.shot.facing + turn), 0][None]

    def _walk(self, number: int, step: Step) -> None:
        shot, guided = self.shot, number == self._brief.guided
        self._actor.rise()
        if step.phrases and step.phrases[0][0] in ("from", "away from") and not guided:
            away = _along(_angle(shot.place - self._place()))
            shot.go(shot.place + self._metres(step, shot.pace) * away)
            return
        if step.phrases and not guided:  # To the object.
            if self._actions[number + 1 : number + 2] in ([], ["wait"], ["face"], ["walk"]):
                target = self._leaf.grip[:2] if self._leaf else self._place()
                line = evenly(np.array([shot.place, target]), 0.05)
                shot.go(line[int((shot.ground.clearance(line[1:]) < ROOMY).argmax())])
            return
        line = self._line(number, step, shot.place)
        require(not line[-1, 2], "a walk stays on the floor; give `to` no height")
        if (guided and self._brief.from_path) or step.way == "backward":
            if shot.ground.clearance(evenly(np.vstack([shot.place, line[:, :2]]), 0.1)).min() < 0.1:
                self.notes.append(f'in "{step.words}", the way runs through the object')
            shot.walk(line[:, :2], backward=step.way == "backward")
        else:
            require(
                shot.ground.clearance(line[-1, :2]).item() > 0.1, "it would end inside the object"
            )
            shot.go(line[-1, :2])

    def _place(self) -> np.ndarray:
        """The object's, on the floor."""
        return self.shot.values("object")[-1, :2] if self.thing else np.zeros(2)

    def _carry(self, number: int, step: Step, thing: Thing) -> None:
        guided, actor, shot = number == self._brief.guided, self._actor, self.shot
        line = self._line(number, step, self._place()) if guided or step.action == "carry" else None
        if not actor.holds(thing):
            toward = shot.facing if line is None or guided else _angle(line[0, :2] - self._place())
            actor.pick_up(thing, step.hands, toward=toward, overhead=step.action == "overhead")
            self._look()
        elif step.action == "overhead":
            actor.raise_overhead(thing)
        if line is None:
            return
        later = [x for x in self._actions[number + 1 :] if x != "wait"]
        if not guided and later[:1] in (["carry"], ["walk"], ["face"], ["overhead"]):
            way = line[-1, :2] - self._place()
            shot.go(shot.place + way)
            return
        room = np.hypot(*thing.prop.size[:2]) + _LEAST_TABLE
        clash = line[-1, 2] != self._brief.start_height and np.hypot(*line[-1, :2]) < room
        require(not clash, f"a goal at another height must be {room:.2f} m or more from the start")
        self._look(shapely.Point(line[-1, :2]).buffer(0.2 if line[-1, 2] else 0))
        by = None
        if len(line) > 1:
            points = evenly(np.vstack([self._place(), line[:, :2]]), 0.05)
            early = np.hypot(*(points - shot.place).T) < 0.7
            early |= shot.ground.clearance(points) < ROOMY
            late = np.hypot(*(points - line[-1, :2]).T) < thing.prop.size[:2].max() / 2 + 0.75
            by = (
                points[early.argmin() : len(points) - late[::-1].argmin()]
                if not (early | late).all()
                else points[:0]
            )
            by = np.vstack([shot.ground.route(shot.place, by[0])[1:], by]) if len(by) else None
        actor.put_down(thing, line[-1], by)
        self._stand_on_table(thing)

    def _slide(self, number: int, step: Step, thing: Thing) -> None:
        if self._actor.holds(thing):
            self._actor.put_down(thing)
            self._look()
        require(not thing.pose[2] > 0.02, "it is not on the floor; carry it instead")
        if step.action == "turn":
            turn = step.turn(np.pi / 2 * self._random.choice([-1, 1]))
            self._actor.slide(thing, thing.pose[:2], step.hands, pulls=False, turn=turn)
            return
        line = self._line(number, step, thing.pose[:2])
        require(not line[-1, 2], "what slides stays on the floor; carry it, or give `to` no height")
        self._actor.slide(thing, line[:, :2], step.hands, pulls=step.action == "pull")

    def _do(self, number: int, step: Step) -> None:
        actor, shot, thing, action = self._actor, self.shot, self.thing, step.action
        if action == "wait":
            shot.wait(step.seconds or 1.0)
        elif action == "walk" or (action == "sit" and number == self._brief.guided):
            self._walk(number, step)
        elif action == "face":
            actor.rise()
            toward = _angle(self._place() - shot.place) - shot.facing
            shot.turn((toward + np.pi) % (2 * np.pi) - np.pi if step.phrases else step.turn(np.pi))
        elif self._leaf and action in ("open", "close"):
            value = self._leaf.opened if action == "open" else self._leaf.joint.rest
            if value != self._value:
                actor.work(self._leaf.travel(self._value, value), step.hands)
            self._value = value
        elif thing and action in ("push", "pull", "turn"):
            self._slide(number, step, thing)
        elif thing and action in HANDLING:
            moved = any(x in HANDLING for x in self._actions[:number])
            if action != "put" or number == self._brief.guided or not moved:
                self._carry(number, step, thing)
            if action == "put" and actor.holds(thing):
                self._look()
                actor.put_down(thing)
        starts_seated = action == "stand" and number == 0
        if thing and (action == "sit" or starts_seated):
            if actor.holds(thing):
                actor.put_down(thing)
                self._look()
            seats = find_seats(thing) if thing.pose.any() else _seats_at_origin(thing.prop)
            actor.sit_down(actor.approach(seats))
            self._first = (shot.frames - FPS // 2) * starts_seated or self._first
        if action == "stand":
            actor.rise()
        elif action in ("sit", "lift", "overhead") and step.seconds:
            shot.wait(step.seconds)

    def finished(self, person: Motion) -> Motion:
        """The performance, with the object and what it stands on."""
        fields: dict = {"text": self._brief.text}
        fixture = [np.zeros((0, 3, 3))]
        for box in self._tables:
            vertices, faces = table(2 * box[3], 2 * box[4], 0.7)
            vertices = (vertices - (*(vertices.min(0) + vertices.max(0))[:2] / 2, 0)) * (
                1,
                1,
                box[5] / 0.35,
            )
            fixture.append((vertices @ about(Z, box[6]).T + (*box[:2], 0))[faces])
        if self.thing:
            poses, prop = self.shot.values("object"), self.thing.prop
            shape, place = (prop.centred, prop.faces), (about(Z, poses[:, 3]), poses[:, :3])
        elif self._leaf:
            maps, mesh = self._leaf.moved(self.shot.values(self._leaf.joint.name)), self._leaf.mesh
            shape, place = (mesh.vertices, mesh.faces), (maps[:, :3, :3], maps[:, :3, 3])
            fixture.append(self._leaf.rest.vertices[self._leaf.rest.faces])
        if self.thing or self._leaf:
            fields["object_vertices"], fields["object_faces"] = shape
            fields["object_rotation"], fields["object_position"] = (x[self._first :] for x in place)
        for name in ("joints", "rotations", "curl"):
            fields[name] = getattr(person, name)[self._first :]
        return dataclasses.replace(person, **fields, fixture=np.concatenate(fixture))
