import numpy as np

from cortexlearn.model_selection.subset_search import search
from cortexlearn.study.settings import SearchSettings

# Column 0 is the best alone, but 1, 2 and 3 are the best together.
VALUES = {(0,): 5, (0, 1): 6, (0, 1, 2): 7, (1, 2): 8, (1, 2, 3): 9}


def best_sets(how, sizes=range(1, 7), patience=2):
    def score(columns, subsets):
        return np.array([VALUES.get(tuple(sorted(columns[s])), 0.0) for s in subsets])

    found = search(SearchSettings(search=how, patience=patience), 6, list(sizes), score)
    return {size: tuple(sorted(best.columns)) for size, best in found.items()}


def test_forward_is_greedy_and_stops_when_patience_runs_out():
    assert best_sets("forward")[3] == (0, 1, 2)
    assert [max(best_sets("forward", patience=patience)) for patience in (1, 2)] == [4, 5]


def test_floating_backs_out_of_a_greedy_start():
    found = best_sets("floating")
    assert (found[2], found[3]) == ((1, 2), (1, 2, 3))


def test_exhaustive_tries_every_subset_of_the_sizes_asked_for():
    assert best_sets("exhaustive", sizes=[1, 3]) == {1: (0,), 3: (1, 2, 3)}
