"""An explanation's animation survives pickling, also after it has been rendered."""

import pickle

import numpy as np
import pytest

import knnviz as kv


@pytest.mark.parametrize("options", [{}, {"path": [(3, 7), (6, 5)], "frames": 2}], ids=["steps", "path"])
def test_animation_survives_pickle_after_rendering(options):
    animation = kv.explain(*kv.datasets.pens(), (3, 7), k=3).animate(**options)
    expected = next(animation.frame_sequence.render_frames())
    restored = pickle.loads(pickle.dumps(animation))
    assert restored.durations == animation.durations
    np.testing.assert_array_equal(next(restored.frame_sequence.render_frames()), expected)
