"""Sharing rows among clusters of limited size at the least cost, as a minimum-cost flow."""

import numpy as np

from app.core.types import Floats, Ints

# The solver takes whole numbers, of which this is the greatest cost.
_COST_STEPS = 1e7


def cheapest_flows(costs: Floats, supplies: Ints, least: int, most: int, precision: float) -> Ints:
    """Return how much of each row goes to each cluster. Costs count to within `precision`.

    Beside one far row, all the other costs round to zero. So the costs are scaled: a rough
    solution gives each cluster a potential, costs less those potentials have the same optimum, and
    the large ones among them can be cut off, which leaves room for more digits.
    """
    k = costs.shape[1]
    tolls, bound = np.zeros(k), np.inf
    while True:
        extra = np.minimum(costs - costs.min(axis=1, keepdims=True), bound)
        parts = extra, tolls.clip(-bound, bound)
        largest = max(np.abs(each).max() for each in parts)
        step = largest / _COST_STEPS
        prices, fees = (np.rint(each / (step or 1)).astype(np.int64) for each in parts)
        flows = _solve(prices, fees, supplies, least, most)
        if step <= precision:
            return flows
        potentials = step * _potentials(prices, fees, flows, least, most)
        costs, tolls = costs - potentials[:k], tolls + (potentials[:k] - potentials[k])
        # A cycle of moves meets each cluster once, and so gains less than this from the rounding.
        bound = 2 * (k + 1) * step


def _solve(prices: Ints, fees: Ints, supplies: Ints, least: int, most: int) -> Ints:
    """`fees` are for what each cluster takes beyond `least`, which flows on to a sink."""
    # It is slow to import, and few requests need it.
    from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

    n, k = prices.shape
    flow, (rows, clusters) = SimpleMinCostFlow(), np.divmod(np.arange(n * k), k)
    add_arcs = flow.add_arcs_with_capacity_and_unit_cost
    arcs = add_arcs(rows, n + clusters, supplies[rows], prices.ravel())
    add_arcs(n + np.arange(k), np.full(k, n + k), np.full(k, most - least), fees)
    demands = np.append(np.full(k, least), supplies.sum() - k * least)
    flow.set_nodes_supplies(np.arange(n + k + 1), np.append(supplies, -demands))
    status = flow.solve()
    assert status == flow.OPTIMAL, status
    flows: Ints = flow.flows(arcs).reshape(n, k)
    return flows


def _potentials(prices: Ints, fees: Ints, flows: Ints, least: int, most: int) -> Floats:
    """Return those of the clusters and then the sink: shortest paths in the residual graph."""
    k, sizes = len(fees), flows.sum(axis=0)
    moves = np.full((k + 1, k + 1), np.inf)
    for cluster in range(k):
        own = prices[flows[:, cluster] > 0]
        moves[cluster, :k] = (own - own[:, [cluster]]).min(axis=0)
    moves[:k, k] = np.where(sizes < most, fees, np.inf)
    moves[k, :k] = np.where(sizes > least, -fees, np.inf)
    paths = np.zeros(k + 1)
    while ((shorter := (paths[:, None] + moves).min(axis=0)) < paths).any():
        paths = np.minimum(paths, shorter)
    # Most clusters then keep all the digits of their costs.
    potentials: Floats = paths - np.sort(paths[:k])[k // 2]
    return potentials
