"""Cut a branch (a listing or a subtree) from the tree, and graft it back elsewhere.

States with at most `zone` listings are kept exact. At larger ones only the topics change, and the listings below
catch up when the state is next measured.
"""

from typing import NamedTuple

import numpy as np

from dlorg.optimizer.annealing.layout import NONE
from dlorg.optimizer.annealing.objective import miss
from dlorg.optimizer.annealing.territory import OWN
from dlorg.optimizer.annealing.tree import (
    Tree,
    assign,
    count_below,
    depth_of,
    gather,
    measure_norm,
    measure_path,
    measure_step,
    new_stamp,
    pull_path,
    record,
    set_chance,
    sibling,
    stakes,
)
from dlorg.optimizer.compiling import float32, inner, int64
from dlorg.optimizer.navigation import add, dot, step_chance

WHOLE, NOTHING = 0, -1  # additions: the branch's whole topic, or none of it

MOVE_STATE = record(
    stake=np.float64,  # the slope of the objective against the log of the chance of arriving at the branch
    node=np.int64,
    depth=np.int64,  # where the branch hung, and so where its listings' steps inside it begin
    stamp=np.int64,
    zone=np.int64,
)
MOVED_LEAF = record(
    inside=np.float64,  # the chance of arriving from the top of the branch
    elsewhere=np.float64,  # the chance of finding the column by its other listings
    needed=np.float64,  # the chance that the table's other columns are all missed
)


class MovingBranch(NamedTuple):
    """The branch being moved. Topics are sums over sets, so it adds less to a node with some of its columns."""

    move_state: np.record
    listings: np.ndarray  # int32 [L]
    moved_leaves: np.ndarray  # MOVED_LEAF, beside `listings`
    additions: np.ndarray  # float32 [2L, dim]: row WHOLE, then one for each node that has some of the columns
    lacking: np.ndarray  # int32, beside `additions`: how many columns the row sums
    ratios: np.ndarray  # float64, beside `tree.members`: by how much each one's chance is changing


def empty_branch(tree: Tree) -> MovingBranch:
    listings = len(tree.steps)
    return MovingBranch(
        move_state=np.zeros(1, MOVE_STATE)[0],
        listings=np.zeros(listings, np.int32),
        moved_leaves=np.zeros(listings, MOVED_LEAF),
        additions=np.empty((2 * listings, tree.topics.shape[1]), np.float32),
        lacking=np.zeros(2 * listings, np.int32),
        ratios=np.zeros(listings),
    )


@inner
def begin_move(tree: Tree, branch: MovingBranch, node: int, zone: int) -> None:
    """Take a node in hand, changing nothing in the tree."""
    move_state, nodes = branch.move_state, tree.nodes
    move_state.node, move_state.zone, move_state.depth, move_state.stamp, move_state.stake = (
        node,
        zone,
        depth_of(tree, node),
        new_stamp(tree),
        0,
    )
    distinct = 0
    for i in range(gather(tree, node, branch.listings, int64(0))):
        listing, leaf = int64(branch.listings[i]), branch.moved_leaves[i]
        column = tree.columns[nodes[listing].column]
        leaf.inside = 1.0
        for depth in range(move_state.depth, depth_of(tree, listing)):
            leaf.inside *= tree.steps[listing, depth].chance
        leaf.elsewhere = max(column.found - nodes[listing].chance, 0.0)
        leaf.needed = tree.missed[column.table] / miss(column.found)
        linear, curved = stakes(tree, listing)
        move_state.stake += linear + curved
        distinct += column.stamp != move_state.stamp
        column.stamp = nodes[listing].product_stamp = move_state.stamp
        nodes[listing].product = dot(tree.topics[node], tree.topics[listing]) / nodes[listing].norm
    assign(branch.additions[WHOLE], tree.topics[node])
    branch.lacking[WHOLE] = distinct
    rows = int64(1)
    for listing in branch.listings[: nodes[node].size]:
        column = tree.columns[nodes[listing].column]
        if column.stamp == move_state.stamp:
            column.stamp = 0
            rows = _mark_holders(tree, branch, int64(column.listing), rows)


@inner
def _mark_holders(tree: Tree, branch: MovingBranch, listing: int, rows: int) -> int:
    """Take a column, given by its first listing, out of the addition of each node that has it apart from the branch."""
    nodes, held, stamp = tree.nodes, branch.move_state.stamp, new_stamp(tree)
    while listing != NONE:
        above = NONE if nodes[listing].product_stamp == held else listing
        while above != NONE and nodes[above].column_stamp != stamp:
            node = nodes[above]
            row = addition(tree, branch, above)
            if branch.lacking[row] == 1:
                row = NOTHING
            else:
                if row == WHOLE:
                    row, rows = rows, rows + 1
                    assign(branch.additions[row], branch.additions[WHOLE])
                    branch.lacking[row] = branch.lacking[WHOLE]
                add(branch.additions[row], tree.topics[listing], -1.0)
                branch.lacking[row] -= 1
            node.column_stamp, node.addition_stamp, node.addition = stamp, held, row
            above = node.parent
        listing = nodes[listing].next
    return rows


@inner
def addition(tree: Tree, branch: MovingBranch, node: int) -> int:
    """The row of `additions` that the branch adds to a node's topic, or NOTHING."""
    return int64(tree.nodes[node].addition if tree.nodes[node].addition_stamp == branch.move_state.stamp else WHOLE)


@inner
def product(tree: Tree, branch: MovingBranch, row: int, listing: int) -> float:
    """The dot product of an addition with a listing's unit vector."""
    node = tree.nodes[listing]
    if row == WHOLE and node.product_stamp == branch.move_state.stamp:
        return node.product
    value = dot(branch.additions[row], tree.topics[listing]) / node.norm
    if row == WHOLE:
        node.product, node.product_stamp = value, branch.move_state.stamp
    return value


@inner
def cut(tree: Tree, branch: MovingBranch) -> int:
    """Remove the branch and its parent, which becomes a spare. Returns the sibling that takes the parent's place."""
    move_state, nodes = branch.move_state, tree.nodes
    joint, rest, depth = int64(nodes[move_state.node].parent), sibling(tree, move_state.node), move_state.depth - 1
    for listing in branch.listings[: nodes[move_state.node].size]:
        pull_path(tree, int64(listing), joint, depth, -1.0)
    for place in range(gather(tree, rest, tree.members, int64(0))):
        listing = int64(tree.members[place])
        branch.ratios[place] = 1 / tree.steps[listing, depth].chance
        _slide(tree, listing, depth + 1, depth + 1 + nodes[rest].height, int64(-1))
    nodes[joint].size, nodes[joint].height = nodes[rest].size, nodes[rest].height
    _shift_topics(tree, branch, joint, depth, -1.0)
    _replace(tree, joint, rest)
    nodes[joint].parent = nodes[joint].left = nodes[joint].right = nodes[move_state.node].parent = NONE
    nodes[joint].next, tree.knobs.spare_state = tree.knobs.spare_state, joint
    return rest


@inner
def graft(tree: Tree, branch: MovingBranch, target: int) -> None:
    """Hang the branch beside `target`, under a new state."""
    move_state, nodes, joint, depth = branch.move_state, tree.nodes, tree.knobs.spare_state, depth_of(tree, target)
    new = nodes[joint]
    tree.knobs.spare_state = new.next
    _replace(tree, target, joint)
    new.left, new.right, new.norm, new.drift = target, move_state.node, nodes[target].norm, np.inf
    new.addition, new.addition_stamp = addition(tree, branch, target), move_state.stamp
    new.access = OWN
    nodes[target].parent = nodes[move_state.node].parent = joint
    assign(tree.topics[joint], tree.topics[target])
    for place in range(gather(tree, target, tree.members, int64(0))):
        listing = int64(tree.members[place])
        _slide(tree, listing, depth, depth + nodes[target].height, int64(1))
        measure_step(tree, listing, depth, target)
        branch.ratios[place] = tree.steps[listing, depth].chance
    count_below(tree, joint)
    _shift_topics(tree, branch, joint, depth, 1.0)
    for i in range(nodes[move_state.node].size):
        listing = int64(branch.listings[i])
        _slide(
            tree,
            listing,
            move_state.depth,
            move_state.depth + nodes[move_state.node].height,
            depth + 1 - move_state.depth,
        )
        set_chance(
            tree, listing, branch.moved_leaves[i].inside * measure_path(tree, listing, move_state.node, depth + 1)
        )
        linear, curved = stakes(tree, listing)
        pull_path(tree, listing, joint, depth, linear + curved)


@inner
def _replace(tree: Tree, old: int, new: int) -> None:
    nodes = tree.nodes
    parent = nodes[nodes[old].parent]
    nodes[new].parent, nodes[new].lean = nodes[old].parent, nodes[old].lean
    if parent.left == old:
        parent.left = new
    else:
        parent.right = new


@inner
def _slide(tree: Tree, listing: int, first: int, end: int, by: int) -> None:
    """Move a listing's steps at depths `first` to `end` - 1 deeper."""
    steps = tree.steps[listing]
    for i in range(end - first):
        depth = end - 1 - i if by > 0 else first + i
        steps[depth + by] = steps[depth]


@inner
def _shift_topics(tree: Tree, branch: MovingBranch, child: int, depth: int, sign: float) -> None:
    """Add the branch to (or, with sign -1, take it from) `child`, which is at `depth`, and every state above.

    On entry `tree.members` and `branch.ratios` hold the other listings below `child`.
    """
    nodes, members = tree.nodes, tree.members
    moved_leaves = nodes[branch.move_state.node].size if sign > 0 else 0
    count = int64(nodes[child].size - moved_leaves)
    for above in range(depth - 1, -1, -1):
        state, row = int64(nodes[child].parent), addition(tree, branch, child)
        count_below(tree, state)
        if row != NOTHING:
            before = nodes[child].norm
            add(tree.topics[child], branch.additions[row], sign)
            measure_norm(tree, child)
            keep, gain = before / nodes[child].norm, float32(sign) / nodes[child].norm
            if nodes[state].drift <= tree.knobs.drift:
                along = dot(tree.pulls[state - len(tree.steps)], branch.additions[row]) * gain
                nodes[child].lean = nodes[child].lean * keep + (along if nodes[state].left == child else -along)
        if nodes[state].size - moved_leaves <= branch.move_state.zone:
            inside, count = count, gather(tree, sibling(tree, child), members, count)
            for place in range(inside, count):
                branch.ratios[place] = 1.0
            for place in range(count if row != NOTHING else 0):
                step = tree.steps[members[place], above]
                change = product(tree, branch, row, int64(members[place])) * gain
                if place < inside:
                    step.own = _clamp(step.own * keep + change)
                else:
                    step.other = _clamp(step.other * keep + change)
                chance = step_chance(step.own, step.other)
                branch.ratios[place] *= chance / step.chance
                step.chance = chance
        child = state
    for place in range(count):
        set_chance(tree, int64(members[place]), nodes[members[place]].chance * branch.ratios[place])


@inner
def _clamp(cosine: float) -> float:
    """Taking a long vector from a topic magnifies any error in the cosines that are left."""
    return min(max(cosine, float32(-1)), float32(1))
