"""A session's state: the library's session, what it was sent, and the cached plans of its runs."""

from __future__ import annotations

import ctypes
import math
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from time import perf_counter
from typing import Any, TypeVar, cast

from tensorgraph.errors import DTypeError, GraphError, InvalidArgumentError, NotFoundError, OpError
from tensorgraph.graph import FeedDict, Graph, Operation, Tensor
from tensorgraph.graph.gc_pause import collector_paused
from tensorgraph.proto import wire
from tensorgraph.proto.config_pb2 import ConfigProto, RunMetadata, RunOptions
from tensorgraph.runtime.error_hints import reworded
from tensorgraph.runtime.feed_rewrite import feed_variables, rewrite_feeds
from tensorgraph.runtime.feeds import Feeds
from tensorgraph.runtime.fetches import as_fetch, as_tensor, fetched_variable
from tensorgraph.runtime.fusion import is_lost_to_fusion
from tensorgraph.runtime.graph_sync import GraphSync
from tensorgraph.runtime.library import c_buffer, load
from tensorgraph.runtime.native import NativeSession, Request
from tensorgraph.runtime.options import milliseconds
from tensorgraph.runtime.plan import Plan
from tensorgraph.values.arrays import Array
from tensorgraph.values.nest import Nest

# Without a limit, a new session waits for ever on a worker that is down.
CONNECT_SECONDS = 30

_Cached = TypeVar("_Cached")
_MOST_PLANS = 1024
# Waking the pool's threads takes up to a few tenths of this, which a shorter run seldom wins back.
_QUICK_SECONDS = 1e-3
_ON_THIS_THREAD = c_buffer(wire.serialize(RunOptions(inter_op_thread_pool=-1)))


class Runner:
    """What `reload` replaces and `close` drops in one step, whatever other threads are doing."""

    def __init__(self, graph: Graph, target: str, config: ConfigProto) -> None:
        config = wire.coerce(ConfigProto, config)
        # A run on the caller's thread would not notice its deadline.
        self._may_run_inline = not target and not config.operation_timeout_in_ms
        self._run_milliseconds = 0
        if target and not config.operation_timeout_in_ms:
            config.operation_timeout_in_ms = milliseconds(CONNECT_SECONDS)
            self._run_milliseconds = milliseconds(math.inf)
        self.graph = graph
        self.native = NativeSession(target, wire.serialize(config))
        self.sync = GraphSync(self.native.extend, graph.producer)
        self.lock = threading.RLock()
        self.plans: dict[tuple[object, ...], Any] = {}
        """By the fetches, then each feed key. They hold only at `revision` of the graph."""
        self.revision = graph.revision

    def cached(self, key: tuple[object, ...], make: Callable[[], _Cached]) -> _Cached:
        """What `make` gave for this key, unless the graph has been edited since."""
        with self.lock:
            if self.revision != self.graph.revision or len(self.plans) >= _MOST_PLANS:
                self.plans.clear()
                self.revision = self.graph.revision
            try:
                return cast(_Cached, self.plans[key])
            except (KeyError, TypeError):
                pass  # `make` raises a clearer error for what cannot be hashed.
            made = self.plans[key] = make()
            return made

    def plan(self, graph: Graph, fetches: Iterable[object], keys: Collection[object]) -> Plan:
        """A plan for the session's graph, or for another that agrees with it on shared names."""
        with self.lock, collector_paused():
            wanted = [as_fetch(graph, fetch) for fetch in fetches]
            feeds = Feeds([as_tensor(graph, key, "feed") for key in keys])
            return self._plan(graph, wanted, feeds)

    def _plan(self, graph: Graph, wanted: Sequence[Tensor | Operation], feeds: Feeds) -> Plan:
        if other := feed_variables(graph, wanted, feeds.tensors):
            plan = self._plan(other[0], other[1], Feeds(other[2]))
            plan.feeds = feeds
            return plan
        try:
            return Plan(graph, self.sync, wanted, feeds)
        except (InvalidArgumentError, NotFoundError):
            other = rewrite_feeds(graph, wanted, feeds.tensors)
            if other is None:
                raise
            with suppress(GraphError, InvalidArgumentError, NotFoundError):
                plan = Plan(other[0], self.sync, other[1], Feeds(other[2]))
                plan.feeds = feeds
                return plan
            raise

    def user_plan(self, fetches: Sequence[object], keys: Collection[object]) -> Plan:
        """A plan in which a fetched variable has the value that the run leaves in it."""
        plan = self.plan(self.graph, fetches, keys)
        late = {
            position: fetch
            for position, fetch in enumerate(fetches if plan.has_effects else ())
            if fetched_variable(self.graph, fetch)
            and as_fetch(self.graph, fetch) not in plan.feeds.tensors
        }
        if late:
            # An operation has no value, and this one needs nothing: so it only holds the place.
            first = list(fetches)
            for position, fetch in late.items():
                first[position] = fetched_variable(self.graph, fetch)
            plan = self.plan(self.graph, first, keys)
            plan.afterwards = list(late), self.plan(self.graph, late.values(), ())
        return plan

    def run_once(self, graph: Graph, fetches: Iterable[object], feeds: FeedDict) -> list[Nest]:
        return self.run(self.plan(graph, fetches, feeds), feeds.values())

    def run(
        self,
        plan: Plan,
        values: Iterable[object],
        options: RunOptions | None = None,
        metadata: RunMetadata | None = None,
        timeout: float | None = None,
    ) -> list[Nest]:
        """One value for each of the plan's fetches."""
        arrays = plan.feeds.arrays(values)
        inputs = arrays if plan.used is None else [arrays[index] for index in plan.used]
        request = plan.request
        try:
            if plan.is_empty:
                outputs = []
            elif self._may_run_inline and options is None and metadata is None and timeout is None:
                start = perf_counter()
                if plan.is_quick:
                    outputs = self.native.run(plan.request, inputs, _ON_THIS_THREAD, plan.may_block)
                else:
                    outputs = self.native.run(plan.request, inputs)
                plan.is_quick = perf_counter() - start < _QUICK_SECONDS
            else:
                outputs = self._run_with_options(plan, inputs, options, metadata, timeout)
        except OpError as error:
            # The library fails in this way while it prepares a run, so nothing has run yet.
            if is_lost_to_fusion(error) and self._prevent_fusion(plan, request):
                return self.run(plan, arrays, options, metadata, timeout)
            raise reworded(error, plan, arrays) or error from None
        results = outputs if plan.is_in_order else plan.results(outputs, arrays)
        if plan.afterwards is not None:
            positions, reads = plan.afterwards
            for position, value in zip(positions, self.run(reads, (), timeout=timeout)):
                results[position] = value
        return results

    def _prevent_fusion(self, plan: Plan, failed: Request) -> bool:
        """Whether the plan now has another request, perhaps by another thread's doing."""
        with self.lock:
            plan.prevent_fusion(self.sync)
        return plan.request is not failed

    def _run_with_options(
        self,
        plan: Plan,
        inputs: Sequence[Array],
        given: object,
        metadata: RunMetadata | None,
        timeout: float | None,
    ) -> list[Nest]:
        options = RunOptions() if given is None else wire.coerce(RunOptions, given)
        if timeout is not None:
            options.timeout_in_ms = milliseconds(timeout)
        options.timeout_in_ms = options.timeout_in_ms or self._run_milliseconds
        encoded = c_buffer(wire.serialize(options))
        if metadata is None:
            return self.native.run(plan.request, inputs, encoded)
        if not wire.is_message(metadata, "RunMetadata"):
            raise DTypeError(f"Expected a RunMetadata, but got a {type(metadata).__name__}.")
        with load().buffer() as buffer:
            outputs = self.native.run(
                plan.request, inputs, encoded, metadata=ctypes.pointer(buffer)
            )
            metadata.ParseFromString(buffer.read())
        return outputs
