import numpy as np
import pytest

import tensorgraph as tg
from samples.cluster import cluster, split_graph
from tensorgraph import errors
from tensorgraph.runtime import runner


def test_two_workers_and_the_death_of_one(monkeypatch):
    graph, feeds = split_graph(), {"x": np.eye(2)}
    with cluster(2) as (target, workers), tg.Session(graph, target=target) as session:
        tasks = [device.name.split("/")[3] for device in session.list_devices()]
        assert sorted(set(tasks)) == ["task:0", "task:1"]
        session.run("init")
        profile = session.profile("total:0", feeds)
        assert profile.results.tolist() == [3, 7]
        ran_on = {
            node.node_name: device.device.split("/")[3]
            for device in profile.run_metadata.step_stats.dev_stats
            for node in device.node_stats
        }
        assert (ran_on["product"], ran_on["total"]) == ("task:1", "task:0")

        with tg.device("/job:worker/task:9"), pytest.raises(errors.InvalidArgumentError):
            session.run(tg.constant(1))
        assert session.run("total:0", feeds).tolist() == [3, 7]

        monkeypatch.setattr(runner, "CONNECT_SECONDS", 2)
        with tg.Session(graph, target=target) as second:
            assert second.run("total:0", feeds).tolist() == [3, 7]

        # A model's stored values must not replace the ones that the servers hold by now.
        model = tg.Model(graph, {}, {"total": "total:0"}, variables={"weights": np.eye(2)})
        with tg.Session(model, target=target) as third:
            third.run("init")
            third.reload()
            assert third.run("total:0", feeds).tolist() == [3, 7]

        workers[1].kill()
        workers[1].wait()
        with pytest.raises((errors.UnavailableError, errors.AbortedError)):
            session.run("total:0", feeds)
        with pytest.raises(errors.DeadlineExceededError), tg.Session(graph, target=target) as late:
            late.run("total:0", feeds)
        session.close()
