import json

import numpy as np
import pytest

from jaxgen import InputError
from jaxgen.physcene import parse_plan, read_plans
from tests.drawings import FLAT, assert_same, moved
from tests.support import ROOM

RING = [*ROOM["outline"], ROOM["outline"][0]]


def feature(kind, coordinates, /, **properties):
    geometry = {"type": kind, "coordinates": np.array(coordinates).tolist()}
    return {"type": "Feature", "geometry": geometry, "properties": properties or None}


def collection(*features, **members):
    return {"type": "FeatureCollection", "features": features, **members}


@pytest.fixture
def read(tmp_path):
    def run(document, name="a.geojson", **options):
        (tmp_path / name).write_text(json.dumps(document))
        return read_plans(tmp_path / name, **options)

    return run


def test_a_room_with_its_openings_equals_the_json(read):
    document = collection(
        feature("Polygon", [RING[::-1]], room="Bedroom"),
        feature("LineString", [[0.3, 0], [1.2, 0]], type="door"),
        feature("LineString", [[5, 1], [5, 2.4]], kind="Window", sill=0.9),
        feature("Polygon", [np.array(RING) / 4 + 1], type="furniture"),
        feature("Polygon", [np.array(RING) * 3 - 1], indoor="level"),
        {"type": "Feature", "geometry": None, "properties": {}},
    )
    assert read(document) == read(document, "a.json") == [parse_plan(ROOM)]


@pytest.mark.parametrize(
    "document",
    [
        {"type": "Polygon", "coordinates": [RING[:-1]]},
        feature("MultiPolygon", [[[(*point, 3.0) for point in RING]]]),
        feature("LineString", RING),
        collection(feature("Polygon", [np.array(RING) * 100]), units="cm"),
    ],
)
def test_bare_geometries(read, document):
    assert read(document) == [parse_plan({"outline": RING[:-1]})]


def test_points_boxes_pillars_and_labels(read):
    pillar = np.array(RING) / 10 + 1
    document = collection(
        feature("Polygon", [RING]),
        feature("Point", [0.75, 0], door="hinged"),
        feature("Polygon", [np.array(RING) * (0.04, 0.35) + (5, 1)], type="window"),
        feature("Polygon", [pillar], indoor="column"),
        feature("Point", [3, 3], name="Bedroom 2"),
    )
    assert_same(read(document), [parse_plan(ROOM | {"holes": [pillar]})])


@pytest.mark.parametrize("seed", range(4))
def test_a_door_drawn_once_opens_both_rooms_far_from_the_origin(read, seed):
    rng = np.random.default_rng(seed)
    plans = moved(FLAT, rng.uniform(0, 7), (389_000, 5_819_000))
    features = [feature("Polygon", [plan.outline], name=plan.room) for plan in plans]
    features += [feature("LineString", door[:2], type="door") for door in plans[0].doors]
    features += [feature("LineString", w[:2], type="window") for p in plans for w in p.windows]
    assert_same(read(collection(*features)), plans)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (feature("Polygon", [np.array(RING) / 1e5 + (13.4, 52.5)]), "degrees of longitude"),
        (collection(feature("Polygon", [RING]), crs={"name": "EPSG::3857"}), "Web Mercator"),
        (feature("Polygon", [np.array(RING) / 1e5 + (-122.3, 47.6)]), "EPSG:32610"),
        (feature("Polygon", [np.array(RING) / 1e5 + (151.2, -33.9)]), "EPSG:32756"),
        (
            collection(feature("Polygon", [np.add(RING, (95e4, 6e6))]), crs={"name": "EPSG::3857"}),
            "EPSG:32632",
        ),
        (feature("Polygon", [np.array(RING) * 1000]), "pass --units"),
        (feature("LineString", RING[:-1]), "outline is open"),
        (feature("MultiPolygon", [[RING], [np.array(RING) + 1]]), r"rooms\[1\] overlap"),
        (feature("Polygon", [[[0, 0], [4, 4], [4, 0], [0, 4]]]), "crosses itself"),
        (feature("Polygon", RING), "coordinates"),
        (feature("Circle", [0, 0]), "not a GeoJSON type"),
        (feature("Point", [0, 0]), "no room"),
        (collection(), "no geometry"),
        ([], 'with a "type"'),
        (
            collection(feature("Polygon", [RING]), feature("Point", [2, 2], type="door")),
            r"features\[1\]: this door is on no wall",
        ),
    ],
)
def test_mistakes_are_named(read, document, message):
    with pytest.raises(InputError, match=rf"a\.geojson: .*{message}"):
        read(document)
