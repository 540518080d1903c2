import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import session_for
from tests.reference import tf

SCORES = """mean_absolute_error mean_squared_error root_mean_squared_error auc""".split()
GUESSES = """accuracy precision recall true_positives true_negatives false_positives
    false_negatives""".split()


def all_metrics(api, labels, scores, weights):
    m, guesses = api.metrics, api.round(scores)
    return [
        *(getattr(m, name)(labels, scores, weights) for name in SCORES),
        *(getattr(m, name)(labels, guesses, weights) for name in GUESSES),
        m.mean(scores, weights, ["values"], ["updates"], "loss"),
        m.percentage_below(scores, 0.4, weights),
        m.precision_at_thresholds(labels, scores, [0.2, 0.7, 1.0], weights),
        m.recall_at_thresholds(labels, scores, [0.2, 0.7], weights),
        m.auc(labels, scores, weights, 9, curve="PR", summation_method="careful_interpolation"),
        m.auc(labels, scores, weights, curve="PR", summation_method="minoring", thresholds=[0.5]),
    ]


def by_class(api, labels, scores, weights):
    return [
        api.metrics.mean_iou(labels, api.round(scores), 3, weights),
        api.metrics.mean_per_class_accuracy(labels, api.round(scores), 3, weights),
        api.metrics.mean_tensor(api.reshape(scores, [6, 2]), weights),
    ]


@pytest.mark.parametrize(
    ("make", "shapes", "is_ranked"),
    [
        (all_metrics, [(6,), (6, 1), None], True),
        (all_metrics, [(6, 2), (6, 2), (6,)], True),
        (lambda *given: [given[0].metrics.accuracy(*given[1:])], [(6, 1), (6,), (6, 1)], False),
        (by_class, [(6, 2), (6, 2), (6, 2)], True),
    ],
)
def test_as_in_tensorflow(make, shapes, is_ranked):
    results = []
    for api in tg, tf:
        random = np.random.default_rng(0)
        with api.Graph().as_default() as graph:
            inputs = [
                shape and api.placeholder(api.float32, [None, *shape[1:]] if is_ranked else None)
                for shape in shapes
            ]
            values, updates = zip(*make(api, *inputs))
            start, names = (
                api.local_variables_initializer(),
                [v.name for v in api.local_variables()],
            )
            names += [len(api.get_collection(key)) for key in ("values", "updates", "variables")]
        with tg.Session(graph) if api is tg else session_for(graph) as session:
            session.run(start)
            found = list(session.run(values))
            for _ in range(2):
                feeds = {x: random.random(shape) for x, shape in zip(inputs, shapes) if shape}
                feeds[inputs[0]] = feeds[inputs[0]].round()
                feeds[inputs[1]] = feeds[inputs[1]].round(int(is_ranked) * 3)
                found += [*session.run(updates, feeds), *session.run(values)]
        results.append((names, found))
    assert results[0][0] == results[1][0]
    for ours, theirs in zip(results[0][1], results[1][1], strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, strict=True)


def test_mistakes():
    with tg.Graph().as_default(), tg.Session() as session:
        with pytest.raises(tg.Error, match="differ in shape"):
            tg.metrics.accuracy([1, 2], [[1, 2], [3, 4]])
        updates = [tg.metrics.auc([1], [1.5])[1], tg.metrics.mean_iou([2], [0], 2)[1]]
        session.run(tg.local_variables_initializer())
        for update in updates:
            with pytest.raises(tg.errors.InvalidArgumentError):
                session.run(update)
