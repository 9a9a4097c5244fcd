"""Your own guidance: keep beds away from the door."""

import jax.numpy as jnp

from jaxgen import physcene

model, plan = physcene.load_model(), physcene.example_plan()
BED = model.catalogue.names.index("bed")


def bed_near_door(layout, floor):
    distance = jnp.linalg.norm(layout.boxes.xy - floor.doors.middle[0], axis=-1)
    return -jnp.sum(distance, where=layout.present & (layout.category == BED))


door = jnp.array(plan.doors[0][:2]).mean(axis=0)
for strength in (0.0, 3.0):
    scenes = physcene.furnish(plan, 32, model=model, energy=bed_near_door, strength=strength)
    beds = jnp.array([o.position[:2] for s in scenes for o in s.objects if o.category == "bed"])
    distance = jnp.linalg.norm(beds - door, axis=-1).mean()
    print(f"strength {strength}: beds stand {distance:.2f} m from the door")
