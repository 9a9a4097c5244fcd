"""3D generative models in pure-functional JAX."""

from jaxgen.errors import InputError

__all__ = ["InputError"]
