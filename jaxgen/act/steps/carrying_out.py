"""Carry out commands, as the actions of one shot."""

import functools
from collections.abc import Sequence

from jaxgen.act.blocking import Blocking, Done
from jaxgen.act.scripts.commands import Command
from jaxgen.act.steps.finding import with_nearest
from jaxgen.act.steps.furniture import slide, work
from jaxgen.act.steps.going import go, sit, turn
from jaxgen.act.steps.things import pick_up, put
from jaxgen.errors import require


def _run(blocking: Blocking, command: Command, later: Sequence[Command]) -> tuple[str, str]:
    action = command.action
    if action == "wait":
        blocking.shot.wait(command.seconds or 1.0)
        return "", ""
    require(action != "stand" or blocking.shot.is_seated, "the person is not seated")
    seat, blocking.seat = blocking.seat, ""
    blocking.actor.rise()
    blocking.look()
    if action in ("open", "close"):
        attempt = functools.partial(work, blocking, hand=command.hand, opens=action == "open")
        return with_nearest(blocking, command.object, command, attempt)
    if action == "pick_up":
        return pick_up(blocking, command, later)
    steps = {"go": go, "turn": turn, "sit": sit, "put": put, "push": slide, "pull": slide}
    return (seat, "") if action == "stand" else steps[action](blocking, command)


def carry_out(blocking: Blocking, *commands: Command, later: Sequence[Command] = ()) -> None:
    """Add them all; or raise `InputError`, and change nothing. `later` are the steps to come."""

    def run() -> list[Done]:
        done = []
        for command in commands:
            start, before = blocking.shot.frames, blocking.held
            blocking.shot.pace = min(blocking.pace * command.speed, 1.7)
            names = _run(blocking, command, later)
            for name in dict.fromkeys(before + blocking.held):
                blocking.moved(name, start - 1)
            done.append(Done(command, *names, start, blocking.shot.frames))
        return done

    blocking.done += blocking.first_of([run])
