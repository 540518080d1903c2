from tensorgraph.registry import catalog
from tensorgraph.registry.traits import rank_faults, traits
from tests.ops.test_every_rule import Trial


def objections(trial, shapes):
    facts = [trial.source(index, shape)[0].fact for index, shape in enumerate(shapes)]
    return list(rank_faults(trial.op.type, trial.op.resolved, facts))


def test_tensorflow_refuses_the_nearest_rank_that_each_demand_rules_out():
    taken = []
    declared = {name: row for name in catalog.op_types() if (row := traits(name).input_ranks)}
    assert len(declared) > 350
    for op_type, row in declared.items():
        if not any(arg.name in row for arg in catalog.get_schema(op_type).inputs):
            continue
        trial = Trial(op_type)
        assert trial.attempt([None] * len(trial.dtypes)), op_type
        for arg, span in trial.op.resolved.input_spans():
            if (ranks := row.get(arg.name)) is not None:
                ranks = range(ranks, ranks + 1) if isinstance(ranks, int) else ranks
                rank = ranks.stop if ranks.stop < 5 else ranks.start - 1
                shapes = [(None,) * rank if i in span else None for i in range(len(trial.dtypes))]
                (objection,) = objections(trial, shapes)
                assert repr(arg.name) in objection
                taken += [(op_type, arg.name)] if trial.attempt(shapes) else []
    assert not taken
