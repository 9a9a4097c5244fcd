import jax
import numpy as np
import pytest
import shapely

from jaxgen.physcene import check_scene, decode_layout
from jaxgen.physcene.config import PaperGuidanceConfig
from jaxgen.physcene.paper.energies import collision_energy, paper_energy, reach_energy, wall_energy
from jaxgen.physcene.paper.paths import agent_path
from tests.support import ROOM, U_SHAPE, arrays_of, rectangle, scene_of, thing

CONFIG = PaperGuidanceConfig()
SLANTED = {"outline": [[0, 0], [7, 0], [3, 4], [0, 4]], "windows": []}


def test_collision_counts_both_orders_and_no_empty_slot(model):
    layout, _ = arrays_of(scene_of(thing("bed_0", 2, 2), thing("sofa_0", 2.5, 2)), model)
    assert collision_energy(layout) == pytest.approx(2 / 3, abs=1e-5)


@pytest.mark.parametrize("shape", [SLANTED, {"outline": U_SHAPE, "windows": []}])
def test_wall_energy_is_positive_just_where_a_box_crosses_a_wall(model, shape):
    rng, energy, crossings = np.random.default_rng(0), jax.jit(wall_energy, static_argnums=2), 0
    for x, y, yaw in rng.uniform(0, 5, (80, 3)):
        scene = scene_of(thing("bed_0", x, y, yaw=yaw), **shape)
        if shapely.contains_xy(scene.plan.polygon, x, y):
            outside = "outside" in [p.kind for p in check_scene(scene, tolerance=1e-4).problems]
            assert (energy(*arrays_of(scene, model), CONFIG) > 0) == outside
            crossings += outside
    assert crossings > 10


@pytest.mark.slow
def test_the_agent_goes_through_the_gap_between_two_obstacles(model):
    wall = [thing("dresser_0", 2.5, 1.4, 0.5, 2.8), thing("desk_0", 2.5, 3.45, 0.5, 1.1)]
    agents, needed = jax.jit(agent_path, static_argnums=2)(
        *arrays_of(scene_of(*wall), model), CONFIG
    )
    x, y = np.array(agents.xy).T + np.array([[2.5], [2]])
    assert needed and x.min() < 1.5 and x.max() > 3.5
    assert y[np.abs(x - 2.5).argmin()] == pytest.approx(2.8, abs=0.25)
    assert not agent_path(*arrays_of(scene_of(wall[0]), model), CONFIG)[1]


@pytest.mark.slow
@pytest.mark.parametrize("away", [0, 431_000])
def test_the_reach_gradient_is_that_of_the_overlaps_with_the_path_held_still(model, away):
    wall = [("dresser_0", 2.4, 1.3, 0.5, 2.8, 0.05), ("desk_0", 2.5, 3.4, 0.5, 1.1, -0.1)]
    objects = [thing(name, x + away, y, *size, yaw=yaw) for name, x, y, *size, yaw in wall]
    outline = [[x + away, y] for x, y in ROOM["outline"]]
    layout, floor = arrays_of(scene_of(*objects, outline=outline, doors=[], windows=[]), model)

    @jax.jit
    def measure(shift):
        def energy(shift):
            return reach_energy(layout._replace(boxes=layout.boxes.moved(shift)), floor, CONFIG)

        return *jax.value_and_grad(energy)(shift), agent_path(layout, floor, CONFIG)[0].xy

    value, slopes, path = jax.device_get(measure(0 * layout.boxes.xy))
    agents = [rectangle(centre, (0.3, 0.3), 0) for centre in path.astype(float)]

    def exact(slot, shift):
        position, size, front = (np.array(field[slot], float) for field in layout.boxes)
        shape = rectangle(position[:2] + shift, size, np.arctan2(front[1], front[0]))
        shared = shapely.area(shapely.intersection(shape, agents)) * min(size[2], 1.5)
        return (shared / (size.prod() + 0.3 * 0.3 * 1.5 - shared)).sum()

    expected = [[(exact(i, h) - exact(i, -h)) / 2e-6 for h in 1e-6 * np.eye(2)] for i in range(2)]
    assert value > 0.01 and value == pytest.approx(exact(0, 0) + exact(1, 0), abs=1e-5)
    np.testing.assert_allclose(slopes[:2], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("term", "objects", "kind"),
    [
        ("collision", [thing("bed_0", 2, 2), thing("sofa_0", 2.6, 2.3, yaw=0.4)], "overlap"),
        ("walls", [thing("bed_0", 4.8, 3.7, yaw=0.3)], "outside"),
        ("reach", [thing("box_0", 1.6, 1, 0.4, 1.9), thing("box_1", 2.1, 3, 0.4, 1.9)], "cut_off"),
    ],
)
def test_descending_each_term_cures_its_own_fault(model, term, objects, kind):
    scene = scene_of(*objects)
    assert kind in [problem.kind for problem in check_scene(scene).problems]
    config = PaperGuidanceConfig(**{"collision": 0, "walls": 0, "reach": 0, term: 1})
    layout, floor = arrays_of(scene, model)

    @jax.jit
    def descend(layout):
        def energy(shift):
            return paper_energy(layout._replace(boxes=layout.boxes.moved(shift)), floor, config)

        slope = jax.grad(energy)(0 * layout.boxes.xy)
        return layout._replace(boxes=layout.boxes.moved(-0.02 * slope / (abs(slope).max() + 1e-9)))

    assert "callback" not in descend.lower(layout).as_text()
    for _ in range(60):
        layout = descend(layout)
    problems = check_scene(decode_layout(model, layout, scene.plan)).problems
    assert kind not in [problem.kind for problem in problems]
