"""Whether the offsets in a log's opening rows show random access."""

from itertools import pairwise

TELLING_ROWS = 128
LEAST_ROWS = 16
# A queue completes out of order, so the next block of a sequential job may be some rows away.
REACH_ROWS = 32
MOST_WITH_A_NEIGHBOUR = 0.5
# Half of all random steps go forward. A job that skips blocks only goes forward.
MOST_FORWARD = 0.75


def are_random(blocks: list[tuple[int, int]]) -> bool:
    """Each block is an offset and a size, in the order in which they completed."""
    offsets = [offset for offset, _ in blocks]
    # The same column may hold a priority, which has few values.
    if len(set(offsets)) < LEAST_ROWS:
        return False
    with_a_neighbour = sum(
        offset + size in offsets[max(0, at - REACH_ROWS) : at + REACH_ROWS]
        for at, (offset, size) in enumerate(blocks)
    )
    forward = sum(before < after for before, after in pairwise(offsets))
    count = len(offsets)
    return with_a_neighbour < MOST_WITH_A_NEIGHBOUR * count and forward < MOST_FORWARD * count
