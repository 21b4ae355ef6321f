"""Shoal's operations as one JAX primitive, and JAX's linear algebra primitives in terms of it."""

from functools import partial

from shoal._jax import derivatives, internals, lowering
from shoal._jax.primitive import shoal_p

internals.jvp_rules[shoal_p] = derivatives.jvp
internals.transpose_rules[shoal_p] = derivatives.transpose
for platform in lowering.DRIVERS:
    internals.register_lowering(shoal_p, partial(lowering.lower, platform=platform), platform=platform)
