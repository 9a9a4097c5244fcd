"""From a scene and a script to takes."""

import dataclasses
import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jaxgen import physcene, rog
from jaxgen.act import places
from jaxgen.act.blocking import Blocking, StartsOtherwiseError
from jaxgen.act.errands import run_errands
from jaxgen.act.home import Home, State
from jaxgen.act.scripts.read import read_script
from jaxgen.act.steps.carrying_out import carry_out
from jaxgen.act.take import Take
from jaxgen.checks import check_seed
from jaxgen.diffusion.modes import require_count
from jaxgen.errors import Notify, require
from jaxgen.geometry.transforms import Z, about
from jaxgen.io.documents import naming

BATCH = 8
"""Takes that go to the devices together."""

_DRAWS, _SOUND = 3, 0.01  # The most draws of a take, and its most frames with a fault.


class Company:
    """Makes the takes of one script in one scene. `perform` documents the options.

    A script that can't be carried out is refused here.
    """

    def __init__(
        self,
        scene: "physcene.Scene | physcene.HouseScene",
        script: Any,
        *,
        character: "rog.Character | None",
        seed: int,
        pace: float | None,
        fps: int,
        model: "rog.Model",
        walker: "rog.Walker",
        notify: Notify,
        **options: Any,
    ) -> None:
        check_seed(seed)
        require(pace is None or 0.2 <= pace <= 1.8, "`pace` must be 0.2 to 1.8 metres a second")
        require(isinstance(fps, int) and 1 <= fps <= 240, "`fps` must be from 1 to 240")
        self.fps, notes = fps, list[str]()
        self.commands = (
            None if script is None else read_script(script, walker=walker, notify=notes.append)
        )
        self.home, self.character, self.seed, self.pace = Home(scene), character, seed, pace
        self._walker, self._holds, self._notify = walker, rog.Holds(model), notify
        self._performer = rog.Performer(walker, **options)
        self._doors, self._values = list[str](), dict[str, float]()
        while True:
            try:
                self._first = self._blocked(0, 0)
                break
            except StartsOtherwiseError as start:
                self._doors += [start.door] if start.door else []
                self._values[start.joint] = start.value
                notes += [f"{start.joint} starts open, so that it can be closed"] * (
                    start.value > 0
                )
        for note in dict.fromkeys(notes + self._first.notes * (script is not None)):
            notify(note)

    def _blocked(self, number: int, draw: int) -> Blocking:
        state, random = (
            State.of(self.home, self._doors, self._values),
            np.random.default_rng([self.seed, number]),
        )
        offsets = None if self.character is None else self.character.offsets
        place, facing = places.start(state, random if self.commands is None else None)
        shot = rog.Shot(
            place, facing, offsets=offsets, pace=self.pace, seed=[self.seed, number, draw]
        )
        blocking = Blocking(state, rog.Actor(shot, self._walker, self._holds))
        if self.commands is None:
            run_errands(blocking, random)
        commands = self.commands or ()
        for index, command in enumerate(commands, 1):
            with naming(f"step {index}, {command}"):
                carry_out(blocking, command, later=commands[index:])
        blocking.shot.wait(0.5)
        return blocking

    def reading(self) -> list[str]:
        """The first take's steps, with what each was found to mean."""
        return [
            f"{index}. {command}" + f" ({', '.join(filter(None, names))})" * any(names)
            for index, (command, *names, _, _) in enumerate(self._first.done, 1)
        ]

    def _take(self, blocking: Blocking, person: "rog.Motion") -> Take:
        shot, items, done = blocking.shot, blocking.state.items, blocking.done
        ids = [name for name in shot.marks if name in items]
        poses = np.array([blocking.poses(name) for name in ids]).reshape(-1, shot.frames, 4)
        centres = poses[..., :3] + np.array([Z * items[name].size[2] / 2 for name in ids]).reshape(
            -1, 1, 3
        )
        joints = {name: np.full(shot.frames, value) for name, value in self._values.items()}
        joints |= {name: shot.values(name) for name in shot.marks if name not in items}
        values = np.reshape([*joints.values()], (-1, shot.frames)).T
        text = " ".join(f"{str(step.command).capitalize()}." for step in done)
        return Take(
            dataclasses.replace(person, text=text), tuple(ids), centres.swapaxes(0, 1),
            about(Z, poses[..., 3].T), tuple(joints), values,
            tuple(step.command.action for step in done), tuple(step.object for step in done),
            tuple(step.target for step in done), np.array([step[3:] for step in done]),
            tuple(self._doors), json.dumps([step.command.fields for step in done]),
        )  # fmt: skip

    def takes(self, numbers: Sequence[int]) -> list[Take]:
        """Each is drawn again if a hand misses its aim, or the body is in a wall or furniture."""
        best: dict[int, tuple[np.ndarray, Blocking, rog.Motion]] = {}
        for draw in range(_DRAWS):
            todo = [n for n in numbers if n not in best or best[n][0].mean() > _SOUND]
            blockings = [self._blocked(n, draw) if n or draw else self._first for n in todo]
            shown = self._performer([blocking.shot for blocking in blockings])
            for number, blocking, each in zip(todo, blockings, shown, strict=True):
                if number not in best or each.faults < best[number][0].mean():
                    best[number] = each.hand_off | each.leg_inside, blocking, each.motion
        for number, (faults, blocking, _) in best.items():
            for index, (command, *_, start, stop) in enumerate(blocking.done, 1):
                if faults.mean() > _SOUND and faults[start:stop].mean() > 2 * _SOUND:
                    cause = "a hand misses its aim, or the body is in the furniture"
                    share = f"in {faults[start:stop].mean():.0%} of its frames"
                    self._notify(f"take {number}, step {index}, {command}: {share} {cause}")
        return [self._take(*best[number][1:]).resampled(self.fps) for number in numbers]


def perform(
    scene: "physcene.Scene | physcene.HouseScene",
    script: str | Path | Sequence[Any] | None = None,
    n: int = 1,
    *,
    character: "rog.Character | None" = None,
    seed: int = 0,
    pace: float | None = None,
    fps: int = 30,
    model: "rog.Model | None" = None,
    walker: "rog.Walker | None" = None,
    notify: Notify = warnings.warn,
    **options: Any,
) -> list[Take]:
    """Make `n` takes of a person who follows `script`, or with none, runs errands.

    Take i depends on `seed` and i. `options` are those of `rog.Performer`, such as `energy`.
    """
    require_count(n)
    company = Company(
        scene, script, character=character, seed=seed, pace=pace, fps=fps, notify=notify,
        model=model or rog.load_model(), walker=walker or rog.load_walker(), **options,
    )  # fmt: skip
    batches = (range(start, min(start + BATCH, n)) for start in range(0, n, BATCH))
    return [take for numbers in batches for take in company.takes(numbers)]
