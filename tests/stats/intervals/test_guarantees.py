import numpy as np

from snellen import stats


def test_59_faultless_samples_promise_5_percent_and_58_do_not():
    assert stats.threshold_for_error(np.arange(59), np.zeros(59), 0.05).threshold == 0
    assert stats.threshold_for_error(np.arange(58), np.zeros(58), 0.05) is None
    assert stats.threshold_for_recall(np.arange(59), 0.95).threshold == 0
    assert stats.threshold_for_recall(np.arange(58), 0.95) is None


def test_copies_in_a_group_add_no_confidence():
    scores, groups = np.repeat(np.arange(40), 10), np.repeat(np.arange(40), 10)
    assert stats.threshold_for_error(scores, np.zeros(400), 0.05, groups) is None
    assert stats.threshold_for_recall(scores, 0.95, groups) is None


def test_one_confident_mistake_does_not_end_the_search():
    assert stats.threshold_for_error(np.arange(5000), np.arange(5000) == 4999, 0.01).threshold == 0


def test_tied_scores_are_accepted_together_and_missing_ones_never():
    scores = np.repeat([1.0, 0.5, np.nan], 500)
    assert stats.threshold_for_error(scores, np.arange(1500) >= 900, 0.05).threshold == 1
    assert stats.threshold_for_recall(scores, 0.6).threshold == 0.5
    assert stats.threshold_for_recall(scores, 0.7) is None
    assert stats.threshold_for_error([], [], 0.05) is stats.threshold_for_recall([], 0.5) is None
