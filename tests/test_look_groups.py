"""Sorting photos into looks, from labels, times and light."""

from datetime import datetime, timedelta

import numpy as np

from scenewright.core.training.look_groups import Light, Stamp, sort_into_looks


def unmeasured():
    raise AssertionError("labels and times should have settled it")


def burst(start, count=6, step_s=30, **fields):
    return [Stamp(time=datetime.fromisoformat(start) + timedelta(seconds=step_s * n), **fields) for n in range(count)]


def lit(levels):
    gains = np.repeat(np.array(levels, float)[:, None], 3, axis=1)
    return lambda: Light(gains, np.full_like(gains, 0.5))


def test_bursts_are_looks_in_order_of_season_and_hour():
    starts = "2023-01-05 21:00", "2024-07-09 08:00", "2024-07-02 18:00", "2024-04-01 12:00"
    stamps = [stamp for start in starts for stamp in burst(start)] + burst("2024-07-02 18:10", 1, trains=False)
    names, look_of = sort_into_looks(stamps, unmeasured)
    assert names == ["1 Apr 2024, 12:01", "9 Jul 2024, 08:01", "2 Jul 2024, 18:01", "5 Jan 2023, 21:01"]
    assert look_of.tolist() == [3] * 6 + [1] * 6 + [2] * 6 + [0] * 6 + [2]


def test_one_session_is_one_look_until_the_sun_has_moved():
    assert len(sort_into_looks(burst("2024-07-02 09:00", 100, 60), unmeasured)[0]) == 1
    assert len(sort_into_looks([Stamp(run="walk")] * 50, unmeasured)[0]) == 1
    assert np.bincount(sort_into_looks(burst("2024-07-02 09:00", 300, 60), unmeasured)[1]).tolist() == [100] * 3


def test_labels_outrank_times_and_are_ordered_by_their_words():
    labels = "winter night", "autumn", "winter day", "spring", "autumn"
    names, look_of = sort_into_looks(
        [s for label in labels for s in burst("2024-07-02 12:00", 2, label=label)], unmeasured
    )
    assert names == ["spring", "autumn", "winter day", "winter night"]
    assert look_of[::2].tolist() == [3, 1, 2, 0, 1]


def test_a_time_with_no_training_photo_takes_the_nearest_season_and_hour():
    stamps = burst("2024-07-02 12:00") + burst("2024-01-05 21:00") + burst("2019-01-20 20:00", 1, trains=False)
    assert sort_into_looks(stamps, unmeasured)[1].tolist() == [0] * 6 + [1] * 7


def test_any_times_give_a_few_looks_that_all_train():
    for seed in range(5):
        random = np.random.default_rng(seed)
        seconds = random.uniform(0, 3e8, random.integers(1, 200))
        stamps = [
            Stamp(time=datetime(2010, 1, 1) + timedelta(seconds=s), trains=n % 3 != 1) for n, s in enumerate(seconds)
        ]
        names, look_of = sort_into_looks(stamps, unmeasured)
        assert len(set(names)) == len(names) <= 12
        assert set(look_of[[stamp.trains for stamp in stamps]]) == set(range(len(names)))


def test_undated_runs_are_told_apart_only_by_their_light():
    stamps = [Stamp(run=run) for run in ("walk", "drone", "evening") for _ in range(5)]
    assert len(sort_into_looks(stamps, lit([0.02, 0, -0.02] * 5))[0]) == 1
    assert len(sort_into_looks(stamps, lit([0] * 15), eager=True)[0]) == 3
    names, look_of = sort_into_looks(stamps, lit([0.2] * 10 + [-0.4] * 5))
    assert (names[1], look_of.tolist()) == ("evening", [0] * 10 + [1] * 5)


def test_lone_photos_share_looks_and_a_held_out_one_gets_the_commonest():
    levels = [0.4] * 5 + [-0.3] * 8 + [-0.9, 0.4]
    look_of = sort_into_looks([Stamp()] * 14 + [Stamp(trains=False)], lit(levels))[1]
    assert look_of.tolist() == [0] * 5 + [1] * 10


def test_undated_photos_join_the_time_that_is_lit_like_them():
    stamps = burst("2024-07-02 12:00") + burst("2024-07-02 22:00") + [Stamp(run="stripped")] * 6
    assert sort_into_looks(stamps, lit([0.5] * 6 + [-0.3] * 12))[1].tolist() == [0] * 6 + [1] * 12
