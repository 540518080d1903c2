import os

import numpy as np
import pytest

import tensorgraph as tg
import tensorgraph.compat.v1 as v1
from tests.compat.idioms import assert_alike, check_idiom, evaluate, idioms
from tests.reference import tf

MODEL = """x = tf.placeholder(tf.float32, [None, 2], 'x');
    w = tf.get_variable('net/w', initializer=W(2, 2)); y = tf.identity(x @ w, 'y');
    train = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_sum(y * y), name='train');
    tf.add_to_collection('mine', y); s = tf.Session(); s.run(tf.global_variables_initializer());
    s.run(train, {x: W(3, 2)}); os.makedirs(folder); path = folder + '/m'; """
SAVED = MODEL + "tf.train.Saver().save(s, path); "
ALL = "{v.name: v for v in tf.global_variables()}"


@idioms(
    *(
        f"run([tf.train.{schedule} for n in (0, 3, 10, 11, 37)])"
        for schedule in [
            "polynomial_decay(0.1, n, 10, power=2.0)",
            "polynomial_decay(1.0, n, 10, 0.5, 1.0, True)",
            "cosine_decay(0.1, n, 10, 0.2)",
            "linear_cosine_decay(0.1, n, 20, 2.0, 0.1)",
            "cosine_decay_restarts(0.1, n, 4, 2.0, 0.5)",
            "cosine_decay_restarts(0.1, n, 4, 1.0)",
            "natural_exp_decay(0.1, n, 4, 0.5)",
            "inverse_time_decay(0.1, n, 4, 0.5, True)",
            "piecewise_constant(tf.constant(n, tf.int64), [3, 10], [1.0, 0.5, 0.1])",
        ]
    ),
    """v = tf.Variable([2.0], name='v', use_resource=True); t = tf.multiply(v, 3, 't');
        ema = tf.train.ExponentialMovingAverage(0.9, tf.constant(5)); op = ema.apply([v, t]);
        s = tf.Session(); s.run(tf.global_variables_initializer()); v.load([4.0], s); s.run(op);
        s.run(op); s.run("""
    + ALL
    + "), sorted(ema.variables_to_restore()), ema.average_name(v)",
    """t = tf.constant(3.0); ema = tf.train.ExponentialMovingAverage(0.9, zero_debias=True);
        run([ema.apply([t]), ema.average(t)], times=3)""",
    """v = tf.Variable(1.0, use_resource=True); s = tf.Session(); s.run(v.initializer);
        s.run(tf.train.GradientDescentOptimizer(0.1).minimize(lambda: v * v, var_list=[v]));
        s.run(v)""",
    MODEL
    + """saver = tf.train.Saver(None, False, True, 2, pad_step_number=True);
        [saver.save(s, path, n) for n in range(3)]; state = tf.train.get_checkpoint_state(folder);
        [os.path.relpath(p, folder) for p in [state.model_checkpoint_path,
        *state.all_model_checkpoint_paths]], tf.train.get_checkpoint_state(path)""",
    SAVED
    + """v = tf.Variable(tf.zeros([4]));
        tf.train.Saver({'net/w': v}, reshape=True).restore(s, path); s.run(v)""",
    SAVED
    + """r = tf.train.NewCheckpointReader(path); tf.train.list_variables(folder),
        r.get_tensor('beta1_power'), r.has_tensor('w'), tf.train.load_variable(path, 'net/w:0')""",
    SAVED
    + """v = tf.get_variable('new/w', [2, 2]); u = tf.get_variable('u', []);
        tf.train.init_from_checkpoint(folder, {'net/': 'new/', 'beta2_power': u}); run([v, u])""",
    SAVED
    + """saver = tf.train.import_meta_graph(path + '.meta', True, 'in');
        saver.restore(s, path); [v.name for v in tf.trainable_variables()],
        s.run(tf.get_collection('mine')[1], {'in/x:0': W(1, 2)})""",
    MODEL
    + """frozen = tf.graph_util.convert_variables_to_constants(s, s.graph_def, ['y']);
        run(tf.import_graph_def(frozen, {'x:0': tf.constant(W(1, 2))}, ['y:0'])),
        any('Var' in node.op for node in frozen.node)""",
    """tf.identity(-tf.identity(tf.placeholder(tf.int32, name='x')), 'y'); tf.constant(1);
        cut = tf.graph_util.extract_sub_graph(tf.Session().graph_def, ['y']);
        plain = tf.graph_util.remove_training_nodes(cut, ['y']);
        [[n.name for n in g.node] for g in (cut, plain)]""",
    """tf.constant([1], name='c'); g = tf.get_default_graph().as_graph_def(add_shapes=True);
        path = tf.train.write_graph(g, folder, 'g.pb', as_text=False);
        str(tf.GraphDef.FromString(open(path, 'rb').read()).node[0].attr['_output_shapes'])""",
)
def test_train_is_tf1s(source, tmp_path):
    check_idiom(source, tmp_path)


def sign_descent(api):
    class SignDescent(api.train.Optimizer):
        def _create_slots(self, var_list):
            self._create_non_slot_variable(1.0, "count", var_list[0])
            for var in var_list:
                self._zeros_slot(var, "sum", self._name)

        def _prepare(self):
            self._rate = api.convert_to_tensor(0.1)

        def _apply_dense(self, grad, var):
            total = api.assign_add(self.get_slot(var, "sum"), grad)
            return api.assign_sub(var, self._rate * api.sign(total)).op

        def _apply_sparse(self, grad, var):
            return api.scatter_sub(var, grad.indices, grad.values**2)

        def _finish(self, update_ops, name_scope):
            count = self._get_non_slot_variable("count", api.get_default_graph())
            return api.group(*update_ops, count.assign_add(1), name=name_scope)

    return SignDescent(False, "Sign")


def test_an_optimizer_is_subclassed_as_in_tf1(tmp_path):
    source = f"""v = tf.Variable(W(3), name='v'); t = tf.Variable(W(3), name='t');
        op = make(tf).minimize(tf.gather(t, [0, 0, 2]) + v * v, name='step');
        op.name, run([op, {ALL}], times=3)"""
    check_idiom(source, tmp_path, make=sign_descent)


@pytest.mark.parametrize("writer", [tf, v1])
def test_training_resumes_from_a_meta_graph(writer, tmp_path):
    evaluate(SAVED + "None", writer, tmp_path / "run")
    source = f"""s = tf.Session();
        saver = tf.train.import_meta_graph(folder + '/m.meta'); saver.restore(s, folder + '/m');
        s.run('train', {{'x:0': W(3, 2)}}); loss = tf.get_collection('mine')[0] ** 2;
        op = tf.train.MomentumOptimizer(0.1, 0.5); step = op.minimize(loss);
        s.run(tf.variables_initializer(op.variables()));
        [s.run(step, {{'x:0': W(3, 2)}}) for _ in range(2)]; s.run({ALL})"""
    assert_alike(*(evaluate(source, api, tmp_path / "run") for api in (v1, tf)))


@pytest.mark.parametrize(("writer", "reader"), [(tf, v1), (v1, tf), (v1, v1)])
def test_saved_models_are_written_and_read_as_in_tf1(writer, reader, tmp_path):
    source = """m = tf.saved_model; builder = m.builder.SavedModelBuilder(path);
        infos = [{'k': m.utils.build_tensor_info(t)} for t in (x, y)];
        signature = m.signature_def_utils.build_signature_def(*infos, m.REGRESS_METHOD_NAME);
        builder.add_meta_graph_and_variables(s, [m.tag_constants.TRAINING], {'f': signature});
        builder.save(); m.simple_save(s, path + '2', {'k': x}, {'k': y}); s.run(y, {x: W(1, 2)})"""
    expected = evaluate(MODEL + source, writer, tmp_path / "run")
    for name, tag, key in ("m", "train", "f"), ("m2", "serve", "serving_default"):
        source = f"""s = tf.Session(); meta = tf.saved_model.loader.load(s, ['{tag}'], folder);
            f = meta.signature_def['{key}'];
            s.run(f.outputs['k'].name, {{f.inputs['k'].name: W(1, 2)}})"""
        np.testing.assert_allclose(
            evaluate(source, reader, tmp_path / "run" / name), expected, 1e-5
        )


def test_a_saver_spares_a_checkpoint_in_each_period_and_takes_over_old_ones(tmp_path):
    with tg.Graph().as_default(), tg.Session() as session:
        empty, deferred = tg.train.Saver(allow_empty=True), tg.train.Saver(defer_build=True)
        session.run(tg.Variable(1.0).initializer)
        empty.save(session, tmp_path / "none")
        with pytest.raises(tg.Error, match="build"):
            deferred.save(session, tmp_path / "m")
        often = tg.train.Saver(max_to_keep=1, keep_checkpoint_every_n_hours=1e-12)
        saved = [often.save(session, tmp_path / "m", step) for step in range(3)]
        assert all(map(tg.train.checkpoint_exists, saved))
        later = tg.train.Saver(max_to_keep=2)
        later.recover_last_checkpoints([*saved, str(tmp_path / "gone")])
        later.save(session, tmp_path / "m", 3)
    assert sorted(f for f in os.listdir(tmp_path) if "index" in f) == ["m-2.index", "m-3.index"]
