"""Search the tree for a good place for the branch in hand.

The search dives from the root, always into the more promising child, and then again from the most promising state
that it passed by. On the way down it adds up what the branch gains, and what it does to the bystanders: by the pull
at large states, listing by listing at small ones. Adding Gumbel noise to each place's value and taking the best
draws a place with probability proportional to exp(value / temperature).
"""

from typing import NamedTuple

import numpy as np

from dlorg.optimizer.annealing.branch import NOTHING, WHOLE, MovingBranch, addition, product
from dlorg.optimizer.annealing.layout import NONE
from dlorg.optimizer.annealing.objective import column_reward
from dlorg.optimizer.annealing.territory import CLOSED, OWN
from dlorg.optimizer.annealing.tree import Tree, cosine, gather, record, stakes
from dlorg.optimizer.compiling import float32, float64, inner, int64
from dlorg.optimizer.navigation import dot, step_chance

VISIT = record(
    settled=np.float64,  # the effect on bystanders outside the node, and the cost of the steps so far
    hope=np.float64,  # the value if the branch were certain to be found from here on
    priority=np.float64,
    node=np.int64,
    depth=np.int64,
    moved_leaves=np.int64,  # in `numbers`: each moved leaf's chance of getting here, then its cosine with the node
    members=np.int64,  # in `bystanders`: the listings below, or NONE if they have not been gathered
    ratios=np.int64,  # in `numbers`: by how much the steps so far have changed their chances
)
_MOST_VISITS = 512


class Search(NamedTuple):
    visits: np.ndarray  # VISIT
    bystanders: np.ndarray  # int32 [L]
    stakes: np.ndarray  # float32 [L, 2], beside `bystanders`
    numbers: np.ndarray  # float32, handed out as the search goes
    path: np.ndarray  # int32 [path limit + 1]: the nodes from the root to where the branch was


def empty_search(tree: Tree) -> Search:
    listings, limit = tree.steps.shape
    return Search(
        visits=np.zeros(_MOST_VISITS, VISIT),
        bystanders=np.zeros(listings, np.int32),
        stakes=np.zeros((listings, 2), np.float32),
        numbers=np.empty(max(4 * listings * (limit + 2), 8 * _MOST_VISITS), np.float32),
        path=np.zeros(limit + 2, np.int32),
    )


@inner
def gumbel() -> float:
    return -np.log(-np.log(float32(1e-7 + (1 - 3e-7) * np.random.random())))


@inner
def find_place(tree: Tree, branch: MovingBranch, search: Search, origin: int, best: float, least: float) -> int:
    """The node beside which to graft, or NONE if no place is worth more than `best`.

    The first dive goes to `origin`, unless that is NONE. A place must give the first moved leaf a chance of `least`.
    """
    knobs, nodes, visits, held = tree.knobs, tree.nodes, search.visits, tree.nodes[branch.move_state.node]
    homeward = _trace_path(tree, search, origin)
    root = visits[0]
    root.settled, root.node, root.depth, root.moved_leaves, root.members = 0.0, len(tree.steps), 0, 0, NONE
    for i in range(held.size):
        search.numbers[i] = branch.moved_leaves[i].inside
    place, current, count, used, gathered, explored = NONE, int64(0), int64(1), int64(2 * held.size), 0, 0
    while current != NONE:
        visit = visits[current]
        node = nodes[visit.node]
        visit.priority = -np.inf
        homeward &= search.path[visit.depth] == visit.node
        explored += not homeward
        if node.size <= branch.move_state.zone and visit.members == NONE:
            _gather_bystanders(tree, search, visit, gathered, used)
            gathered, used = gathered + node.size, used + node.size
        fits = visit.depth + 1 + max(node.height, held.height) <= knobs.path_limit
        if visit.members != NONE and visit.depth and fits and nodes[node.parent].access >= OWN:
            value, chance = _judge_place(tree, branch, search, visit)
            value += knobs.temperature * gumbel()
            if value > best and chance >= least:
                best, place = value, visit.node
        first, needs = count, 2 * (2 * held.size + node.size)
        if node.size > 1 and node.access != CLOSED and count + 2 <= len(visits) and used + needs <= len(search.numbers):
            used = _open_children(tree, branch, search, visit, count, used)
            count += 2
        homeward &= visit.node != origin and count > first
        if homeward:
            current = first + (search.path[visit.depth + 1] == node.right)
            continue
        current = _most_promising(search, first, count, best - knobs.slack * knobs.temperature)
        if current == NONE and explored < knobs.visits:
            current = _most_promising(search, int64(0), count, best - knobs.slack * knobs.temperature)
    return place


@inner
def _trace_path(tree: Tree, search: Search, origin: int) -> bool:
    depth, node = -1, origin
    while node != NONE:
        depth, node = depth + 1, tree.nodes[node].parent
    node = origin
    for above in range(depth, -1, -1):
        search.path[above], node = node, tree.nodes[node].parent
    return origin != NONE


@inner
def _most_promising(search: Search, first: int, end: int, least: float) -> int:
    chosen, highest = NONE, -np.inf
    for i in range(first, end):
        if search.visits[i].priority > highest and search.visits[i].hope > least:
            chosen, highest = i, search.visits[i].priority
    return chosen


@inner
def _gather_bystanders(tree: Tree, search: Search, visit: np.record, first: int, used: int) -> None:
    visit.members, visit.ratios = first, used
    for place in range(first, gather(tree, visit.node, search.bystanders, first)):
        search.stakes[place, 0], search.stakes[place, 1] = stakes(tree, int64(search.bystanders[place]))
        search.numbers[used + place - first] = 1


@inner
def _effect(search: Search, place: int, ratio: float) -> float:
    return search.stakes[place, 0] * (ratio - float32(1)) + search.stakes[place, 1] * np.log(ratio + float32(1e-30))


@inner
def _leaf_value(tree: Tree, leaf: np.record, chance: float) -> float:
    return leaf.needed * chance + column_reward(tree.knobs, leaf.elsewhere + chance)


@inner
def _judge_place(tree: Tree, branch: MovingBranch, search: Search, visit: np.record) -> tuple[float, float]:
    """The value of grafting beside the visited node, and the chance of the last moved leaf there."""
    held, size, numbers = tree.nodes[branch.move_state.node], tree.nodes[visit.node].size, search.numbers
    value, chance = visit.settled - tree.knobs.step_cost * (size + held.size), 0.0
    for i in range(held.size):
        own = tree.nodes[branch.listings[i]].product / held.norm
        chance = numbers[visit.moved_leaves + i] * step_chance(own, numbers[visit.moved_leaves + held.size + i])
        value += _leaf_value(tree, branch.moved_leaves[i], float64(chance))
    for i in range(size):
        listing = int64(search.bystanders[visit.members + i])
        other = product(tree, branch, int64(WHOLE), listing) / held.norm
        stay = step_chance(tree.steps[listing, visit.depth - 1].own, other)
        value += _effect(search, visit.members + i, numbers[visit.ratios + i] * stay)
    return value, chance


@inner
def _open_children(tree: Tree, branch: MovingBranch, search: Search, visit: np.record, slot: int, used: int) -> int:
    """Fill two visits, from `slot` on, with what follows from taking the branch into either child."""
    knobs, nodes, numbers = tree.knobs, tree.nodes, search.numbers
    state, held = nodes[visit.node], nodes[branch.move_state.node]
    for side in range(2):
        below = search.visits[slot + side]
        below.node, below.depth, below.moved_leaves = state.right if side else state.left, visit.depth + 1, used
        below.settled, below.members = visit.settled - knobs.step_cost * held.size, NONE
        for i in range(held.size):
            numbers[used + held.size + i] = cosine(tree, below.node, int64(branch.listings[i]))
        used += 2 * held.size
    for side in range(2):
        below, beside = search.visits[slot + side], search.visits[slot + 1 - side]
        child, row = nodes[below.node], addition(tree, branch, below.node)
        keep, gain, length = _growth(tree, branch, search, below, row)
        inside = 0.0
        if visit.members != NONE:
            below.members, below.ratios = visit.members + side * nodes[state.left].size, used
            used += child.size
            inside = _disturb(tree, branch, search, visit, below, row, keep, gain)
        elif length > knobs.shift * child.norm:
            below.hope = below.priority = -np.inf  # too large a change for the pull to judge
        elif row != NOTHING:
            along = dot(tree.pulls[visit.node - len(tree.steps)], branch.additions[row]) * gain
            below.settled += child.lean * (keep - 1) + (-along if side else along)
        hope = below.settled + inside
        for i in range(held.size):
            own = numbers[below.moved_leaves + held.size + i] * keep
            if row != NOTHING:
                own += product(tree, branch, row, int64(branch.listings[i])) * gain
            chance = numbers[visit.moved_leaves + i] * step_chance(own, numbers[beside.moved_leaves + held.size + i])
            numbers[below.moved_leaves + i] = chance
            hope += _leaf_value(tree, branch.moved_leaves[i], float64(chance))
        if visit.members != NONE or length <= knobs.shift * child.norm:
            below.hope = hope
            doubt = knobs.noise * branch.move_state.stake + knobs.heat * knobs.temperature
            below.priority = hope + doubt * gumbel() - knobs.decay * branch.move_state.stake * child.height
    return used


@inner
def _growth(tree: Tree, branch: MovingBranch, search: Search, visit: np.record, row: int) -> tuple[float, float, float]:
    """(keep, gain, length): with an addition of that length, a cosine c with the node becomes keep c + gain product."""
    if row == NOTHING:
        return float32(1), float32(0), float32(0)
    held, norm, added = tree.nodes[branch.move_state.node], tree.nodes[visit.node].norm, branch.additions[row]
    length = held.norm if row == WHOLE else np.sqrt(dot(added, added))
    overlap = (
        search.numbers[visit.moved_leaves + 1] * norm * length
        if held.size == 1
        else dot(tree.topics[visit.node], added)
    )
    grown = max(np.sqrt(max(norm * norm + overlap + overlap + length * length, float32(0))), float32(1e-3) * norm)
    return norm / grown, float32(1) / grown, length


@inner
def _disturb(
    tree: Tree,
    branch: MovingBranch,
    search: Search,
    visit: np.record,
    below: np.record,
    row: int,
    keep: float,
    gain: float,
) -> float:
    """Change the step of every bystander at a state. Settles those outside the child; returns the effect inside."""
    numbers, size = search.numbers, tree.nodes[below.node].size
    inside = outside = float32(0)
    for i in range(tree.nodes[visit.node].size):
        place, ratio = visit.members + i, numbers[visit.ratios + i]
        within = below.members <= place < below.members + size
        if row != NOTHING:
            listing = int64(search.bystanders[place])
            step, change = tree.steps[listing, visit.depth], product(tree, branch, row, listing) * gain
            own, other = (step.own * keep + change, step.other) if within else (step.own, step.other * keep + change)
            ratio *= step_chance(own, other) / step.chance
        if within:
            numbers[below.ratios + place - below.members] = ratio
            inside += _effect(search, place, ratio)
        else:
            outside += _effect(search, place, ratio)
    below.settled += outside
    return inside
