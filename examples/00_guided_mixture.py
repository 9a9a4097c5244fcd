"""Guide a ring of eight Gaussians to the left, and draw the tutorial's picture as guidance.png."""

import jax
import jax.numpy as jnp
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from jaxgen import diffusion

ANGLES = (jnp.arange(8) + 0.5) * jnp.pi / 4
MEANS, DEVIATION = jnp.stack([jnp.cos(ANGLES), jnp.sin(ANGLES)], axis=-1), 0.1
SIDE, REACH = 600, 1.6  # A panel's pixels, before they are halved; and the largest |x| in it.


def denoiser(key, x_t, step):
    """E[x0 | x_t], which for a mixture of Gaussians has a closed form."""
    alpha, sigma = step.now
    variance, offsets = (alpha * DEVIATION) ** 2 + sigma**2, x_t - alpha * MEANS
    shares = jax.nn.softmax(-(offsets**2).sum(-1) / (2 * variance))
    return shares @ (MEANS + alpha * DEVIATION**2 / variance * offsets)


def draw(key, strength):
    guide = diffusion.energy_guide(lambda x0: x0[0], diffusion.tilt_weight(strength))
    steps = diffusion.uniform_steps(diffusion.linear_schedule(), 200)
    return diffusion.sample(key, guide(denoiser), diffusion.ddpm(), steps, (2,))


def panel(points, title):
    image = Image.new("RGB", (SIDE, SIDE), "white")
    pen, scale = ImageDraw.Draw(image, "RGBA"), SIDE / (2 * REACH)
    for centres, radius, style in (
        (MEANS, 3 * DEVIATION * scale, {"fill": "#eeeeee"}),
        (points, 3.5, {"fill": "#1f5fa890"}),
    ):
        for x, y in SIDE / 2 + scale * np.asarray(centres) * [1, -1]:
            pen.ellipse((x - radius, y + 20 - radius, x + radius, y + 20 + radius), **style)
    pen.text((SIDE / 2, 12), title, "black", ImageFont.load_default(30), anchor="ma")
    return np.asarray(image.reduce(2))


strengths, keys = jnp.array([0.0, 1.0, 3.0]), jax.random.split(jax.random.key(0), 1000)
samples = jax.jit(jax.vmap(jax.vmap(draw, (0, None)), (None, 0)))(keys, strengths)
panels = []
for strength, points in zip(strengths, samples, strict=True):
    left = (points[:, 0] < 0).mean()
    exact = jax.nn.softmax(-strength * MEANS[:, 0]) @ (MEANS[:, 0] < 0)
    print(f"strength {strength:.0f}: {left:.0%} on the left; exactly tilted, {exact:.0%}")
    panels.append(panel(points, f"strength {strength:.0f}" if strength else "unguided"))
Image.fromarray(np.hstack(panels)).quantize(64).save("guidance.png", optimize=True)
