"""Two methods in one GLB: PhyScene furnishes a room, and ROG's person pushes one of its chairs."""

from pathlib import Path

import numpy as np
import shapely

from jaxgen import mesh, physcene, rog

plan = physcene.read_plan(Path(__file__).parent / "plans" / "living_room.json")


def pushes(chair):
    """Clips start with the object at the origin, so each is carried back to where the chair is."""
    shown = chair.mesh
    for motion in rog.animate("Push the chair.", rog.Prop(shown.vertices, shown.faces), 8):
        x, y, _ = motion.object_rotation[0, :, 0]
        yield motion.moved(-np.arctan2(y, x), shown.vertices[0] - motion.object_vertices[0])


def clearance(scene, chair, motion):
    """The least gap from the pelvis or the chair's centre to a wall or to other furniture."""
    others = [o.mesh.vertices[:, :2] for o in scene.objects if o.on_floor and o is not chair]
    taken = shapely.union_all([shapely.MultiPoint(points).convex_hull for points in others])
    free = shapely.Polygon(plan.outline) - taken
    points = shapely.points(np.vstack([motion.joints[:, 0], motion.object_position])[:, :2])
    return np.min(np.where(free.contains(points), 1, -1) * free.boundary.distance(points))


scenes = physcene.furnish(plan, 16, model=physcene.load_model("procthor"))  # It leaves space.
chairs = [(scene, o) for scene in scenes for o in scene.objects if o.category == "chair"]
takes = [(scene, chair, motion) for scene, chair in chairs[:6] for motion in pushes(chair)]
scene, chair, motion = max(takes, key=lambda take: clearance(*take))

builder = mesh.Builder()
physcene.add_to_glb(builder, scene, without=[chair.id])
rog.add_to_glb(builder, motion, appearance=chair.mesh)
builder.write("pushed_chair.glb")
pushed = np.linalg.norm(motion.object_position[-1] - motion.object_position[0])
print(f"{chair.id} moves {pushed:.2f} m, and {clearance(scene, chair, motion):.2f} m stay clear")
