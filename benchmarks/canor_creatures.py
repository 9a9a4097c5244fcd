"""Rig other artists' creatures, and measure their armatures, `--like` and `animate`.

Give it animated GLBs. Each is rigged as a bare mesh, and its own skeleton and clips are the truth.
Errors are in per cent of the diagonal, and are weighted by area.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from jaxgen import canor
from jaxgen.canor.datasets.individual import Individual
from jaxgen.canor.datasets.readers.gltf import read_gltf
from jaxgen.canor.evaluation.evaluate import chosen_frames, disguised
from jaxgen.canor.pipeline.armature.symmetry import MIRROR
from jaxgen.canor.pipeline.poses.footage import read_footage
from jaxgen.mesh.parts import Mesh
from jaxgen.mesh.surface import Shape

PROPS = ("*sword*", "*shield*", "*crossbow*", "knife*", "throwable")
COLUMNS = "like", "its 99%", "own clip", "inside", "mirrored", "to artist's", "unlearned"


def errors(rest: Shape, posed: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """At evenly spread places of the surface."""
    spots, diagonal = rest.spots(4000, np.random.default_rng(1)), np.ptp(rest.vertices, axis=0)
    return 100 * np.linalg.norm(spots.of(posed - truth), axis=-1) / np.linalg.norm(diagonal)


def joints_from_artists(rig: canor.Rig, individual: Individual) -> float:
    """From each of the artist's joints to the nearest of ours, by the area that it carries."""
    rest, skeleton = individual.frames[0], individual.skeleton
    if skeleton is None:
        return np.nan
    shares = rest.spots(4000, np.random.default_rng(1)).of(skeleton.weights).mean(axis=0)
    gaps = KDTree(rig.armature.joints).query(skeleton.pivots)[0]
    return 100 * shares @ gaps / np.linalg.norm(np.ptp(rest.vertices, axis=0))


def mirrored_share(rig: canor.Rig) -> float:
    """Of the joints, those within 1% of a mirror twin. It is NaN if the mesh is not symmetric."""
    points, joints = map(rig.frame.inward, (rig.mesh.vertices, rig.armature.joints))
    near, middle = 0.01 * np.linalg.norm(np.ptp(points, axis=0)), (np.median(points[:, 0]), 0, 0)
    shares = [
        (KDTree(x).query(x * MIRROR)[0] < near).mean() for x in (points - middle, joints - middle)
    ]
    return shares[1] if shares[0] > 0.98 else np.nan


def own_clip_error(rig: canor.Rig, path: Path, individual: Individual) -> float:
    """Over the clip with the most frames in the data."""
    clip = max(sorted(set(individual.clips[1:])), key=individual.clips.count)
    footage, rest = read_footage(path, clip), individual.frames[0]
    rows = KDTree(footage.rest.vertices).query(rest.vertices)[1]
    poses = canor.animate(rig, path, clip=clip, notify=print).poses
    pairs = list(zip(poses, footage.frames, strict=True))[:: max(len(poses) // 12, 1)]
    return np.mean(
        [errors(rest, rig.vertices(pose), frame.vertices[rows]) for pose, frame in pairs]
    )


def scores(path: Path, frames: int) -> tuple[str, list[float]]:
    individual = read_gltf(path, path.stem, frames=80, without=PROPS)
    (rest, *targets), rng = chosen_frames(individual, (), frames).frames, np.random.default_rng(0)
    rig = canor.make_rig(mesh := Mesh.plain(rest.vertices, rest.faces), notify=print)
    poses = (
        canor.pose_like(rig, disguised(frame, rng), notify=lambda _: None) for frame in targets
    )
    like = np.array(
        [errors(rest, rig.vertices(x), t.vertices) for x, t in zip(poses, targets, strict=True)]
    )
    return rig.model_name, [
        like.mean(), np.percentile(like, 99, axis=1).mean(), own_clip_error(rig, path, individual),
        rest.contains(rig.armature.joints).mean(), mirrored_share(rig),
        *(joints_from_artists(x, individual) for x in (rig, canor.make_rig(mesh, "none"))),
    ]  # fmt: skip


def depth_under_floor(target: Path, source: Path, clip: str) -> float:
    """In per cent of the target's height."""
    rig = canor.make_rig(target, notify=print)
    heights = rig.mesh.vertices[:, 1]
    lowest = min(rig.vertices(x)[:, 1].min() for x in canor.animate(rig, source, clip=clip).poses)
    return 100 * max(heights.min() - lowest, 0) / np.ptp(heights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--frames", type=int, default=8)
    parser.add_argument("--carry", nargs=3, action="append", metavar=("TO", "FROM", "CLIP"))
    options, rows = parser.parse_args(), []
    print(f"| creature | model | {' | '.join(COLUMNS)} |")
    for path in options.files:
        model, row = scores(path, options.frames)
        rows.append(row)
        print(f"| {path.stem} | {model} | {' | '.join(f'{x:.2f}' for x in row)} |", flush=True)
    if rows:
        print(f"| mean | | {' | '.join(f'{x:.2f}' for x in np.nanmean(rows, axis=0))} |")
    for target, source, clip in options.carry or ():
        depth = depth_under_floor(Path(target), Path(source), clip)
        print(f"{Path(source).stem}'s {clip} on {Path(target).stem}: {depth:.2f}% under the floor")


if __name__ == "__main__":
    main()
