"""The moves: find a branch a better place, drop a listing that is not worth its edges, or add one that is."""

import numpy as np

from dlorg.optimizer.annealing.branch import NOTHING, MovingBranch, addition, begin_move, cut, graft
from dlorg.optimizer.annealing.layout import NONE
from dlorg.optimizer.annealing.objective import TINY, column_reward
from dlorg.optimizer.annealing.placing import Search, find_place, gumbel
from dlorg.optimizer.annealing.territory import OWN
from dlorg.optimizer.annealing.tree import Tree, depth_of, list_column, measure_state, set_chance
from dlorg.optimizer.compiling import inner, int64, lean_kernel

_PRICE_STEP = 1.002
_ZONE_GROWTH = 0.7  # the power of a branch's length by which its zone grows


@lean_kernel
def sweep(tree: Tree, branch: MovingBranch, search: Search, turns: np.ndarray, seed: int) -> None:
    """Give each node in `turns` its chance to move."""
    np.random.seed(seed)
    knobs, nodes = tree.knobs, tree.nodes
    for node in turns:
        if nodes[node].parent == NONE or nodes[nodes[node].parent].access != OWN:
            continue
        column, size = int64(nodes[node].column), nodes[node].size
        if size == 1 or np.random.random() * size < knobs.branches:
            zone = _draw_zone(tree, node)
            if _can_judge(tree, node, zone):
                _move(tree, branch, search, node, zone)
        if size == 1 and np.random.random() < knobs.births * _want(tree, node, column):
            knobs.price *= _PRICE_STEP if knobs.spares <= knobs.reserve else 1 / _PRICE_STEP
            if knobs.spares:
                listing = _new_listing(tree, column)
                _move(tree, branch, search, listing, _draw_zone(tree, listing))


@inner
def _want(tree: Tree, listing: int, column: int) -> float:
    """How promising another listing is: more so if the table is often missed, and found mostly by this listing."""
    missed = tree.missed[tree.columns[column].table]
    return missed * (0.05 + tree.nodes[listing].chance / (1 - missed + TINY))


@inner
def _draw_zone(tree: Tree, node: int) -> int:
    """A long vector turns larger topics. Now and then a zone is much larger, so that the top of the tree moves too."""
    knobs = tree.knobs
    length = max(1.0, tree.nodes[node].norm / knobs.typical_norm) ** _ZONE_GROWTH
    return int(min(knobs.zone * length / (1 - np.random.random()) ** knobs.tail, len(tree.steps)))


@inner
def _can_judge(tree: Tree, node: int, zone: int) -> bool:
    """Whether the search could weigh the node's present place against others."""
    nodes, held = tree.nodes, tree.nodes[node]
    child = held.parent
    if nodes[child].size - held.size > zone:
        return False
    while nodes[child].parent != NONE:
        beyond = nodes[nodes[child].parent].size - held.size > zone
        if beyond and held.norm > tree.knobs.shift * (nodes[child].norm - held.norm):
            return False
        child = nodes[child].parent
    return True


@inner
def _move(tree: Tree, branch: MovingBranch, search: Search, node: int, zone: int) -> None:
    knobs, held = tree.knobs, tree.nodes[node]
    begin_move(tree, branch, node, zone)
    origin = NONE if held.parent == NONE else cut(tree, branch)
    extra = held.size == 1 and tree.columns[held.column].home != node
    unlisted, least = -np.inf, 0.0
    if extra:
        elsewhere = branch.moved_leaves[0].elsewhere
        unlisted = column_reward(knobs, elsewhere) + knobs.price + knobs.temperature * gumbel()
        least = knobs.useful * elsewhere  # a listing must lead people to its column, not merely bend topics
    place = find_place(tree, branch, search, origin, unlisted, least)
    if place == NONE and not extra:
        place = origin
    if place == NONE:
        _drop_listing(tree, node)
    else:
        graft(tree, branch, place)
    if place != origin:
        _add_drift(tree, branch, origin, place)
        _add_drift(tree, branch, place, origin)
        _measure_drifted(tree, origin)
    _measure_drifted(tree, place)


@inner
def _add_drift(tree: Tree, branch: MovingBranch, node: int, other: int) -> None:
    """Note the change at the states above `node`, up to the one where its path meets that of `other`."""
    nodes, stamp = tree.nodes, -branch.move_state.stamp - (node < other)
    while other != NONE:
        nodes[other].column_stamp, other = stamp, nodes[other].parent
    while node != NONE and nodes[node].parent != NONE and nodes[node].column_stamp != stamp:
        if addition(tree, branch, node) != NOTHING:
            nodes[nodes[node].parent].drift += nodes[branch.move_state.node].norm / nodes[node].norm
        node = int64(nodes[node].parent)


@inner
def _measure_drifted(tree: Tree, node: int) -> None:
    if node == NONE:
        return
    for depth in range(depth_of(tree, node) - 1, -1, -1):
        node = int64(tree.nodes[node].parent)
        if tree.nodes[node].size > tree.knobs.zone and tree.nodes[node].drift > tree.knobs.drift:
            measure_state(tree, node, depth)


@inner
def _new_listing(tree: Tree, column: int) -> int:
    listing = tree.knobs.spare_listing
    tree.knobs.spare_listing = tree.nodes[listing].next
    tree.knobs.spares -= 1
    list_column(tree, listing, column)
    return listing


@inner
def _drop_listing(tree: Tree, listing: int) -> None:
    nodes, node = tree.nodes, tree.nodes[listing]
    set_chance(tree, listing, 0.0)
    column = tree.columns[node.column]
    if column.listing == listing:
        column.listing = node.next
    else:
        before = column.listing
        while nodes[before].next != listing:
            before = nodes[before].next
        nodes[before].next = node.next
    node.column, node.next, tree.knobs.spare_listing = NONE, tree.knobs.spare_listing, listing
    tree.knobs.spares += 1
