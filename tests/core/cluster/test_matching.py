import numpy as np
import pytest

from app.core.cluster.matching import by_ids
from app.core.cluster.members import Members, hashes_of


def matches(before, after, ids=None, known_as=None):
    members = Members.of(hashes_of(range(len(before))), np.array(before))
    hashes, labels = hashes_of(ids or range(len(after))), np.array(after)
    known_as = np.full(len(after), -1) if known_as is None else np.array(known_as)
    return by_ids(members, hashes, labels, known_as).tolist()


def runs(*counts):
    return np.repeat(np.arange(len(counts)), counts).tolist()


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (runs(50, 50), runs(40, 60), [0, 1]),
        (runs(85, 15, 50), runs(100, 50), [-1, 2]),
        (runs(98, 2, 50), runs(100, 50), [0, 2]),
        (runs(100, 50), runs(70, 30, 50), [0, -1, 1]),
        (runs(90, 50), runs(30, 30, 30, 50), [-1, -1, -1, 1]),
        (runs(50, 50), [0] * 20 + [-1] * 30 + [1] * 50, [-1, 1]),
    ],
)
def test_a_match_is_mostly_the_same_rows_and_no_merger(before, after, expected):
    assert matches(before, after) == expected


def test_new_rows_count_against_a_match_only_if_they_are_of_a_new_kind():
    before, after = runs(20, 20), runs(20, 120)
    assert matches(before, after, known_as=[1] * 140) == [0, 1]
    assert matches(before, after, known_as=[1] * 40 + [-1] * 100) == [0, -1]


def test_few_members_are_kept_and_a_tiny_cluster_is_still_matched():
    before = runs(30_000, 20_000, 3)
    assert len(Members.of(hashes_of(range(50_003)), np.array(before))) <= 10_000
    assert matches(before, runs(3, 20_000, 30_000), range(50_002, -1, -1)) == [2, 1, 0]


def test_an_id_has_one_hash_for_ever_whether_it_is_text_or_a_number():
    expected = int.from_bytes(bytes.fromhex("e75017cace788f82"), "little", signed=True)
    assert hashes_of([7, "7"]).tolist() == [expected, expected]


def test_an_id_that_repeats_names_no_row():
    assert Members.of(hashes_of("aab"), np.array([0, 1, 1])).clusters.tolist() == [1]
