import numpy as np
import pytest

from dtree.ui.components.figures import Transform, format_percent


@pytest.mark.parametrize(("fraction", "text"), [(0, "0%"), (0.005, "<1%"), (0.996, ">99%"), (1, "100%")])
def test_only_exact_values_format_as_0_or_100_percent(fraction, text):
    assert format_percent(fraction) == text


def test_transform_scales_the_longer_side_and_centers_the_stroke():
    stroke = np.array([(10.0, 0), (30, 50)])
    assert Transform.fit(stroke, 100).to_svg_path([stroke]) == "M80 50 120 150h0"
