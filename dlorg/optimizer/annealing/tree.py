"""A layout with everything cached that makes a move cheap.

Each listing remembers every step of its path. Each large state also keeps a `pull`: the gradient of the objective
with respect to its left child's unit topic (for the right child, the opposite). A small change to a large state is
then judged by one dot product, not by visiting every listing below. What those listings remember grows stale
meanwhile, so the state is measured again once its `drift` has added up.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dlorg.optimizer.annealing.layout import NONE, Layout, top_down
from dlorg.optimizer.annealing.objective import TINY, log_slope, miss
from dlorg.optimizer.annealing.territory import OWN
from dlorg.optimizer.compiling import inner, int64, lean_kernel
from dlorg.optimizer.guards import path_limit
from dlorg.optimizer.navigation import GAMMA, add, clear, dot, step_chance
from dlorg.optimizer.problem import Problem

SHORTEST = 1e-12  # a topic whose columns cancel out counts as this long, so that its cosines are 0


def record(**fields: type) -> np.dtype:
    return np.dtype((np.record, list(fields.items())), align=True)


NODE = record(
    chance=np.float64,  # of arriving at a listing when looking for its column
    parent=np.int32,  # NONE for the root and for spare nodes
    left=np.int32,
    right=np.int32,
    size=np.int32,  # listings below
    height=np.int32,
    column=np.int32,
    next=np.int32,  # the column's next listing, or the next spare node
    access=np.int32,  # what this worker may do here: see territory.py
    norm=np.float32,  # of the topic
    lean=np.float32,  # the parent's pull along this node's unit topic
    drift=np.float32,  # relative change of the children's topics since the state was measured
    # Scratch for the branch in hand, valid while the stamp beside it is current:
    product=np.float32,  # of a listing's unit vector with the branch's topic
    product_stamp=np.int32,
    addition=np.int32,  # what the branch would add to this node's topic: see branch.py
    addition_stamp=np.int32,
    column_stamp=np.int32,  # the last column that was counted here
)
COLUMN = record(found=np.float64, table=np.int32, listing=np.int32, home=np.int32, stamp=np.int32)
STEP = record(own=np.float32, other=np.float32, chance=np.float32, pull=np.float32)  # two cosines, and what follows
KNOBS = record(
    **dict.fromkeys(["level", "spread", "floor", "floor_at", "median", "median_at", "step_cost"], np.float64),
    **dict.fromkeys(["temperature", "price", "zone", "tail", "shift", "drift", "typical_norm"], np.float64),
    **dict.fromkeys(["visits", "noise", "heat", "slack", "decay", "branches", "births", "useful"], np.float64),
    **dict.fromkeys(["path_limit", "spare_listing", "spare_state", "spares", "reserve", "stamp"], np.int64),
)


class Tree(NamedTuple):
    knobs: np.record
    nodes: np.ndarray  # NODE [2L - 1], numbered as in the layout
    columns: np.ndarray  # COLUMN [n]; `home` is a listing that is never dropped
    missed: np.ndarray  # float64 [tables]
    vectors: np.ndarray  # float32 [n, dim]
    topics: np.ndarray  # float32 [2L - 1, dim]: the sum over the set of columns below
    pulls: np.ndarray  # float32 [L - 1, dim]: that of node L + i, valid while the state's drift is within the limit
    steps: np.ndarray  # STEP [L, path limit]: the choice at each depth on the way to each listing
    members: np.ndarray  # int32 [L]: scratch for the listings below a node


def build_tree(problem: Problem, layout: Layout, access: np.ndarray, settings: Mapping[str, float]) -> Tree:
    """A tree whose caches are still to be filled by `refresh`. Settings that are no knob are passed over."""
    listings, dim = len(layout.column_of), problem.vectors.shape[1]
    knobs = np.zeros(1, KNOBS)[0]
    for name in settings.keys() & set(KNOBS.names or ()):
        knobs[name] = settings[name]
    knobs.path_limit, knobs.typical_norm = path_limit(problem.columns), problem.norms.mean()
    nodes, columns = np.zeros(2 * listings - 1, NODE), np.zeros(problem.columns, COLUMN)
    nodes["column"][:listings] = layout.column_of
    nodes["left"][listings:], nodes["right"][listings:] = layout.children.T
    nodes["parent"], nodes["access"] = NONE, access
    used = np.flatnonzero(layout.children[:, 0] != NONE)
    nodes["parent"][layout.children[used]] = listings + used[:, None]
    columns["table"] = problem.table_of
    topics, pulls = np.zeros((len(nodes), dim), np.float32), np.zeros((listings - 1, dim), np.float32)
    steps = np.zeros((listings, knobs.path_limit), STEP)
    members = np.zeros(listings, np.int32)
    tree = Tree(knobs, nodes, columns, np.ones(problem.tables), problem.vectors, topics, pulls, steps, members)
    _chain_spares(tree, access)
    in_use = np.flatnonzero(layout.column_of != NONE)
    by_chance = in_use[np.argsort(layout.chances[in_use], kind="stable")]
    np.put(columns["home"], layout.column_of[by_chance], by_chance)  # the last one put stays
    return tree


def _chain_spares(tree: Tree, access: np.ndarray) -> None:
    """Link this worker's spare listings, and as many spare states, into a list each."""
    spares = np.flatnonzero((tree.nodes["parent"] == NONE) & (access == OWN))
    for name, chain in zip(("spare_listing", "spare_state"), np.split(spares, 2), strict=True):
        links = np.append(chain, NONE)
        tree.knobs[name], tree.nodes["next"][chain] = links[0], links[1:]
    tree.knobs.spares, tree.knobs.reserve = len(spares) // 2, len(spares) // 200 + 2


def read_layout(tree: Tree) -> Layout:
    listings = len(tree.steps)
    leaves, states = tree.nodes[:listings], tree.nodes[listings:]
    return Layout(leaves["column"].copy(), leaves["chance"].copy(), np.column_stack([states["left"], states["right"]]))


def refresh(tree: Tree) -> np.ndarray:
    """Compute every cache from the tree's shape alone. Returns the nodes in use, in depth-first order."""
    order = top_down(read_layout(tree).children)
    tree.columns["listing"], tree.columns["found"], tree.missed[:] = NONE, 0, 1
    tree.nodes["product_stamp"] = tree.nodes["addition_stamp"] = tree.nodes["column_stamp"] = 0
    tree.knobs.stamp = tree.columns["stamp"] = 0
    _refresh(tree, order)
    return order


@inner
def new_stamp(tree: Tree) -> int:
    tree.knobs.stamp += 1
    return tree.knobs.stamp


@inner
def assign(target: np.ndarray, vector: np.ndarray) -> None:
    for d in range(len(target)):
        target[d] = vector[d]


@inner
def measure_norm(tree: Tree, node: int) -> None:
    tree.nodes[node].norm = max(np.sqrt(dot(tree.topics[node], tree.topics[node])), SHORTEST)


@inner
def cosine(tree: Tree, node: int, listing: int) -> float:
    return dot(tree.topics[node], tree.topics[listing]) / (tree.nodes[node].norm * tree.nodes[listing].norm)


@inner
def sibling(tree: Tree, node: int) -> int:
    parent = tree.nodes[tree.nodes[node].parent]
    return int64(parent.left + parent.right - node)


@inner
def depth_of(tree: Tree, node: int) -> int:
    depth = 0
    while tree.nodes[node].parent != NONE:
        node, depth = tree.nodes[node].parent, depth + 1
    return depth


@inner
def gather(tree: Tree, node: int, members: np.ndarray, first: int) -> int:
    """Write the listings below a node to `members` from `first` on, left to right, and return where they end."""
    # Until its turn comes, a subtree waits in the first of the places that its listings will fill.
    nodes, end = tree.nodes, first + tree.nodes[node].size
    members[first] = node
    for place in range(first, end):
        node = members[place]
        while nodes[node].size > 1:
            members[place + nodes[nodes[node].left].size] = nodes[node].right
            node = nodes[node].left
        members[place] = node
    return end


@inner
def set_chance(tree: Tree, listing: int, chance: float) -> None:
    node = tree.nodes[listing]
    column = tree.columns[node.column]
    found = max(column.found + chance - node.chance, chance)
    if node.next == NONE and column.listing == listing:
        found = chance  # a difference would lose a tiny chance in the rounding of a large one
    tree.missed[column.table] *= miss(found) / miss(column.found)
    node.chance, column.found = chance, found


@inner
def stakes(tree: Tree, listing: int) -> tuple[float, float]:
    """(a, b): multiplying the listing's chance by r adds about a (r - 1) + b log r to the objective."""
    node = tree.nodes[listing]
    column = tree.columns[node.column]
    linear = tree.missed[column.table] / miss(column.found) + tree.knobs.level
    return node.chance * linear, (node.chance + TINY) / (column.found + TINY) * log_slope(tree.knobs, column.found)


@inner
def measure_step(tree: Tree, listing: int, depth: int, child: int) -> None:
    step = tree.steps[listing, depth]
    step.own, step.other = cosine(tree, child, listing), cosine(tree, sibling(tree, child), listing)
    step.chance = step_chance(step.own, step.other)


@inner
def measure_path(tree: Tree, listing: int, node: int, depth: int) -> float:
    """Measure the listing's steps from the root to `node`, which is at `depth`. Returns their joint chance."""
    chance = 1.0
    for above in range(depth - 1, -1, -1):
        measure_step(tree, listing, above, node)
        chance *= tree.steps[listing, above].chance
        node = tree.nodes[node].parent
    return chance


@inner
def add_pull(tree: Tree, listing: int, depth: int, child: int, stake: float) -> None:
    """Add the listing's part to the pull of the state above `child`. A negative stake takes that part out again."""
    nodes, step = tree.nodes, tree.steps[listing, depth]
    state = nodes[child].parent
    step.pull = -step.pull if stake < 0 else stake * (1 - step.chance) * GAMMA / 2
    side = 1 if nodes[state].left == child else -1
    add(tree.pulls[state - len(tree.steps)], tree.topics[listing], side * step.pull / nodes[listing].norm)
    nodes[child].lean += step.pull * step.own
    nodes[sibling(tree, child)].lean -= step.pull * step.other


@inner
def pull_path(tree: Tree, listing: int, node: int, depth: int, stake: float) -> None:
    """`add_pull` at every state above `node` that keeps a pull."""
    for above in range(depth - 1, -1, -1):
        if tree.nodes[tree.nodes[node].parent].drift <= tree.knobs.drift:
            add_pull(tree, listing, above, node, stake)
        node = tree.nodes[node].parent


@inner
def clear_pull(tree: Tree, state: int) -> None:
    node = tree.nodes[state]
    node.drift = tree.nodes[node.left].lean = tree.nodes[node.right].lean = 0
    clear(tree.pulls[state - len(tree.steps)])


@inner
def measure_state(tree: Tree, state: int, depth: int) -> None:
    """Bring up to date what the listings below a state remember of it, and its pull."""
    node = tree.nodes[state]
    clear_pull(tree, state)
    for place in range(gather(tree, state, tree.members, int64(0))):
        listing = int64(tree.members[place])
        child = int64(node.left if place < tree.nodes[node.left].size else node.right)
        before = tree.steps[listing, depth].chance
        measure_step(tree, listing, depth, child)
        set_chance(tree, listing, tree.nodes[listing].chance * tree.steps[listing, depth].chance / before)
        linear, curved = stakes(tree, listing)
        add_pull(tree, listing, depth, child, linear + curved)


@inner
def count_below(tree: Tree, state: int) -> None:
    node = tree.nodes[state]
    left, right = tree.nodes[node.left], tree.nodes[node.right]
    node.size, node.height = left.size + right.size, 1 + max(left.height, right.height)


@inner
def list_column(tree: Tree, listing: int, column: int) -> None:
    """Make a node one of a column's listings, with no chance of being found so far."""
    node = tree.nodes[listing]
    node.column, node.size, node.height, node.chance = column, 1, 0, 0
    node.next, tree.columns[column].listing = tree.columns[column].listing, listing
    assign(tree.topics[listing], tree.vectors[column])
    measure_norm(tree, listing)


@lean_kernel
def _refresh(tree: Tree, order: np.ndarray) -> None:
    nodes, root = tree.nodes, len(tree.steps)
    for node in order[::-1]:
        if node < root:
            list_column(tree, node, int64(nodes[node].column))
            continue
        count_below(tree, node)
        nodes[node].drift = np.inf
        if nodes[node].size > tree.knobs.zone:
            clear_pull(tree, node)
        clear(tree.topics[node])
    for node in order:
        if node < root and tree.columns[nodes[node].column].listing == node:
            _add_column(tree, node)
    for node in order:
        measure_norm(tree, node)
    for node in order:
        if node < root:
            set_chance(tree, node, measure_path(tree, node, node, depth_of(tree, node)))
    for node in order:
        if node < root:
            linear, curved = stakes(tree, node)
            pull_path(tree, node, node, depth_of(tree, node), linear + curved)


@inner
def _add_column(tree: Tree, listing: int) -> None:
    """Add a column, given by its first listing, to the topic of every state above any of its listings, once."""
    nodes, stamp = tree.nodes, new_stamp(tree)
    while listing != NONE:
        state = nodes[listing].parent
        while state != NONE and nodes[state].column_stamp != stamp:
            nodes[state].column_stamp = stamp
            add(tree.topics[state], tree.topics[listing], 1.0)
            state = nodes[state].parent
        listing = nodes[listing].next
