"""The measures that define a valid and believable room, in metres and radians.

The exact checks on the host and the verdict on the device share these numbers, and no code.
"""

import math

TOLERANCE = 0.01
"""By how much an object may enter another, a wall, the floor or a door's zone."""

STRICT = TOLERANCE / 5
"""The same for a drawn room, so that one which is accepted lies well inside the limit."""

ON_FLOOR = 0.1
"""An object whose underside is lower than this stands on the floor."""

SEAT_BACK = 0.15
"""The share of a seat's depth that is its back, and can't go under a table."""

AGENT_HEIGHT = 1.5
AGENT_REACH = 0.02
"""Between the agent's edge and an object that it reaches."""

ARM = 0.7
"""From the robot's edge to the furthest handle that it can work."""

WALL_DISTANCE, WALL_ANGLE = 0.15, math.radians(10)
TABLE_DISTANCE, MOST_BENEATH, FACING_ANGLE = 0.3, 0.8, math.radians(45)
FRONT_SPACE, WINDOW_SPACE, ABOVE_SILL = 0.3, 0.3, 0.4

# The habits. docs/physcene/teacher.md defines each.
NIGHTSTAND, BED_HEAD, BED_SIDE, DOUBLE_BED = 0.2, 0.3, 0.45, 1.4
COFFEE_TABLE, VIEWING, VIEWING_ANGLE = 0.7, (1.5, 5.0), math.radians(30)
LEAST_WORKTOP, TOUCHING = 1.2, 0.02
FIXTURE_FRONT, BEHIND_CHAIR = 0.5, 0.3
BATHROOM_AREA = 4.0
"""Square metres from which a bathroom has a bath or a shower."""

NEAR, AWAY = 0.5, 1.5
"""The most and the least between two things, in the relations of those names."""
