import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import session_for
from tests.reference import tf

OPTIMIZERS = [
    ("GradientDescent", {}),
    ("Momentum", {"momentum": 0.9}),
    ("Momentum", {"momentum": 0.9, "use_nesterov": True}),
    ("Adam", {"beta1": 0.8}),
    ("Adagrad", {}),
    ("Adadelta", {"epsilon": 0.1}),
    ("RMSProp", {"momentum": 0.5}),
    ("RMSProp", {"centered": True}),
    ("Ftrl", {"l1_regularization_strength": 0.01, "beta": 0.5}),
]
# TensorFlow's take only float32.
PROXIMAL = [
    ("ProximalAdagrad", {"l1_regularization_strength": 0.1}),
    ("ProximalGradientDescent", {"l2_regularization_strength": 0.1}),
]


def trained(api, name, options, dtype):
    """Every variable by name after a few steps, with a dense and a sparse gradient."""
    with api.Graph().as_default() as graph:
        start = np.random.default_rng(0).normal(size=(5, 2)).astype(dtype)
        table, dense = api.Variable(start, name="table"), api.Variable(start[:2], name="dense")
        api.Variable(1.0, name="unused")
        ids = api.placeholder(api.int32, [None, 2], name="ids")
        loss = api.reduce_sum(api.sin(api.nn.embedding_lookup(table, ids) @ dense))
        step = api.train.get_or_create_global_step()
        rate = api.train.exponential_decay(0.1, step, 2, 0.5, staircase=dtype == "float64")
        train = getattr(api.train, f"{name}Optimizer")(rate, **options).minimize(loss, step)
        init = api.global_variables_initializer()
        reads = {v.name: api.identity(v).name for v in api.global_variables()}
    assert (init.name, train.name) == ("init", name) or api is tf
    with session_for(graph) as session:
        session.run(init.name)
        for rows in ([[0, 1], [1, 1]], [[3, 0]], [[1, 4]]):
            session.run(train.name, {"ids:0": rows})
        return session.run(reads)


@pytest.mark.parametrize(
    ("name", "options", "dtype"),
    [(*row, "float32") for row in OPTIMIZERS + PROXIMAL]
    + [(*row, "float64") for row in OPTIMIZERS],
)
def test_variables_and_slots_are_tensorflows(name, options, dtype):
    ours, theirs = trained(tg, name, options, dtype), trained(tf, name, options, dtype)
    assert sorted(ours) == sorted(theirs)
    for key, value in theirs.items():
        np.testing.assert_allclose(ours[key], value, rtol=1e-4, atol=1e-6, err_msg=key)


def test_a_loss_fetched_with_its_step_is_from_before_it():
    with tg.Graph().as_default(), tg.Session() as session:
        bias = tg.Variable(0.0, constraint=lambda value: tg.maximum(value, -50))
        loss = bias + 0
        train = tg.train.GradientDescentOptimizer(1).minimize(loss)
        session.run(tg.global_variables_initializer())
        losses = [session.run([train, loss])[1] for _ in range(60)]
    assert losses == [max(-step, -50) for step in range(60)]


def test_an_embeddings_gradient_stays_sparse():
    with tg.Graph().as_default():
        table = tg.Variable(tg.zeros([1000, 2]))
        loss = tg.reduce_sum(tg.gather(table, [1]) + tg.gather(table, [2]))
        ((gradient, _),) = tg.train.AdagradOptimizer(1).compute_gradients(loss)
    assert isinstance(gradient, tg.IndexedSlices)


def test_a_loaded_graph_can_be_fine_tuned():
    with tf.Graph().as_default() as reference:
        tf.square(tf.Variable(3.0, name="w") - 1, name="loss")
    graph = tg.loads(reference.as_graph_def().SerializeToString())
    loss = graph.get_tensor_by_name("loss:0")
    train = tg.train.GradientDescentOptimizer(0.5).minimize(loss, var_list=[graph["w"]])
    with tg.Session(graph) as session:
        session.run("w/Assign")
        session.run(train)
        assert session.run(loss) == 0


def test_no_gradient_is_explained_and_leaves_nothing():
    with tg.Graph().as_default() as graph:
        loss = tg.cast(tg.argmax(tg.Variable([1.0], name="w")), tg.float32)
        size = len(graph)
        with pytest.raises(tg.Error, match=r"'w:0'.*differentiable"):
            tg.train.AdamOptimizer().minimize(loss)
    assert len(graph) == size


def test_state_made_in_scopes_has_tensorflows_names():
    names = []
    for api in (tg, tf):
        with api.Graph().as_default():
            weight = api.Variable(1.0, name="w")
            with api.name_scope("train"):
                api.train.AdamOptimizer().minimize(weight * weight)
            with api.variable_scope("tuning"):
                api.train.AdamOptimizer().minimize(weight * weight)
            names.append([variable.name for variable in api.global_variables()])
    assert names[0] == names[1]


def test_mistakes_are_named():
    with tg.Graph().as_default():
        weight, optimizer = tg.Variable(1.0), tg.train.AdamOptimizer()
        with pytest.raises(tg.Error, match="Expected pairs"):
            optimizer.apply_gradients([weight])
        with pytest.raises(tg.Error, match="Expected a variable"):
            optimizer.minimize(weight * weight, var_list=3)
        with pytest.raises(tg.Error, match="no rule for a step"):
            tg.train.Optimizer(False, "Base").minimize(weight * weight)
        with pytest.raises(tg.errors.ShapeError):
            optimizer.apply_gradients([([1.0, 2.0], weight)])
    assert optimizer.variables() == []
