import threading

import pytest

from dlorg.parallel import two_at_a_time


@pytest.mark.parametrize("count", [0, 1, 2, 7])
def test_results_keep_their_order_and_only_one_item_is_taken_ahead(count):
    taken = []
    items = (taken.append(number) or number for number in range(count))
    found = [(square, len(taken)) for square in two_at_a_time(lambda number: number**2, items)]
    assert found == [(number**2, min(number + 2, count)) for number in range(count)]


def test_two_items_are_at_work_together():
    both = threading.Barrier(2, timeout=30)
    assert sorted(two_at_a_time(lambda _: both.wait(), range(2))) == [0, 1]
