"""These have something to catch only where oneDNN is on."""

import numpy as np
import pytest

import tensorgraph as tg

X = np.float32([[-1, 0.5, 2, 3]])
INNER = {
    "swish": (tg.sigmoid, lambda x, inner: x * inner),
    "mish": (tg.nn.softplus, lambda x, inner: x * tg.tanh(inner)),
    "leaky_relu": (lambda x: x * 0.25, lambda x, inner: tg.maximum(inner, x)),
}


@pytest.mark.parametrize("kind", INNER)
def test_the_inside_of_a_fused_activation_is_fetched_fed_and_run(kind):
    first, rest = INNER[kind]
    with tg.Graph().as_default(), tg.Session() as session:
        x = tg.placeholder(tg.float32, [1, 4])
        inner = first(x)
        y = -rest(x, inner)
        other = tg.placeholder(tg.float32, [1, 4])
        expected = session.run(-rest(x, other), {x: X, other: X + 1})
        alone = [session.run(each, {x: X}) for each in (inner, y)]
        np.testing.assert_allclose(session.run([inner, y], {x: X}), alone, rtol=1e-5)
        np.testing.assert_allclose(session.run([inner.op, y], {x: X})[1], alone[1], rtol=1e-5)
        np.testing.assert_allclose(session.run(y, {x: X, inner: X + 1}), expected, rtol=1e-5)
