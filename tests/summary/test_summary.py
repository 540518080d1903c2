import numpy as np
import pytest

import tensorgraph as tg
from tests.ops.harness import session_for
from tests.reference import tf


def test_as_in_tensorflow():
    results, pixels = [], np.linspace(0, 1, 24, dtype="f").reshape(2, 2, 2, 3)
    for api in tg, tf:
        with api.Graph().as_default() as graph:
            assert api.summary.merge_all() is None
            with api.name_scope("train"):
                api.summary.scalar("my loss:0", 0.5)
                api.summary.scalar("my loss:0", api.constant(2), family="losses")
                api.summary.histogram("w", pixels)
                api.summary.histogram("w", pixels * 2)
            api.summary.image("seen", pixels, 1)
            api.summary.audio("heard", pixels[0], 8000)
            api.summary.text("said", api.constant("<b>"))
            apart = api.summary.scalar("apart", 1.0, ["other"])
            merged = [api.summary.merge_all(), api.summary.merge_all(scope="train")]
            merged.append(api.summary.merge([apart]))
        with session_for(graph) as session:
            results.append([(each.name, session.run(each.name)) for each in merged])
    assert results[0] == results[1]


def test_tensorflow_reads_what_a_file_writer_wrote(tmp_path):
    with tg.Graph().as_default() as graph, tg.Session() as session:
        summary, timings = tg.summary.scalar("loss", 0.5), tg.RunMetadata()
        with tg.summary.FileWriter(tmp_path, graph.as_graph_def(), filename_suffix=".x") as writer:
            writer.add_summary(session.run(summary, run_metadata=timings), np.float32(3))
            writer.add_summary(tg.Summary(value=[tg.Summary.Value(tag="own", simple_value=2)]))
            writer.add_run_metadata(timings, "step 3", 3)
            writer.add_session_log(tg.SessionLog(status=tg.SessionLog.STOP), 4)
            writer.flush()
    (path,) = tmp_path.glob("*.x")
    events = list(tf.train.summary_iterator(str(path)))
    assert [(event.WhichOneof("what"), event.step) for event in events[1:]] == [
        ("graph_def", 0),
        ("summary", 3),
        ("summary", 0),
        ("tagged_run_metadata", 3),
        ("session_log", 4),
    ]
    assert events[2].summary.value[0].simple_value == 0.5
    assert [e.wall_time for e in tg.train.summary_iterator(path)] == [e.wall_time for e in events]
    assert "loss" in tg.load(path)


def test_mistakes():
    with tg.Graph().as_default():
        with pytest.raises(tg.Error, match="one number"):
            tg.summary.scalar("x", tg.ones([2]))
        with pytest.raises(tg.Error, match="Make it outside"):
            tg.cond(True, lambda: tg.summary.scalar("x", 1.0), lambda: "")
