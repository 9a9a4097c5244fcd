"""Retrieval by shape code against retrieval by size alone.

Each query is a piece that the library lacks. The design of its category that is nearest by code, or
by proportions, is built at the query's size. The score is the Chamfer distance between the two, in
the cube from -1 to 1. Give folders of meshes to score those too.
"""

import argparse
from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from jaxgen import physcene
from jaxgen.physcene.furniture.designs.built_in import furniture_designs
from jaxgen.physcene.furniture.meshing import point_cloud
from jaxgen.physcene.furniture.piece import Design, Piece, Vector, vector
from jaxgen.physcene.furniture.shapes.store import load_shapes, piece_code
from jaxgen.physcene.pipeline.retrieval import Retriever


def distance(a: Piece, b: Piece) -> float:
    rng = np.random.default_rng(0)
    first, second = (point_cloud(piece, 1000, rng) for piece in (a, b))
    return float(KDTree(first).query(second)[0].mean() + KDTree(second).query(first)[0].mean()) / 2


def resized(each: int) -> Iterator[tuple[Design, Vector]]:
    """Built-in designs with each side changed by about a fifth, at sizes that they suit."""
    rng = np.random.default_rng(1)
    for design in furniture_designs() * each:
        yield (
            design,
            vector(np.clip(design.size * rng.lognormal(0, 0.2, 3), design.low, design.high)),
        )


def scores(queries: list[tuple[Design, Vector]]) -> dict[str, float]:
    retriever, rows = Retriever(shape_model="shipped"), []
    for design, size in queries:
        piece = design.build(size)
        code = tuple(piece_code(load_shapes("shipped"), piece).tolist())
        items = (
            physcene.SceneObject("", design.category, (0, 0, 0), size, 0, None, c)
            for c in (code, ())
        )
        found = [retriever.ranked(item)[0] for item in items]
        misses = {
            d: distance(piece, d.build(size)) for d in retriever.library.designs(design.category)
        }
        best = min(misses, key=misses.__getitem__)
        rows.append([*(misses[d] for d in (*found, best)), *(d == best for d in found)])
    names = (
        "Chamfer by code",
        "by size",
        "best possible",
        "best found by code",
        "best found by size",
    )
    return {"queries": len(rows)} | dict(
        zip(names, np.mean(rows, axis=0).round(3).tolist(), strict=True)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*")
    print("built-in designs at new sizes:", scores(list(resized(2))))
    known = {design.category for design in furniture_designs()}
    for folder in parser.parse_args().folders:
        designs = physcene.read_library(folder, notify=lambda note: None).own
        # Libraries differ in their units, so each piece takes its category's usual scale.
        usual = {design.category: max(design.size) for design in furniture_designs()}
        queries = [
            (d, vector(np.multiply(d.size, usual[d.category])))
            for d in designs
            if d.category in known
        ]
        print(f"{folder}:", scores(queries))


if __name__ == "__main__":
    main()
