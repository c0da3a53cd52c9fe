"""What the figures draw, read back from their axes."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from noughts.evaluate.learning import UNBEATABLE
from noughts.experiment.drawing import STYLES, Style
from noughts.report.figure_files import content_of
from noughts.report.figures import draw
from noughts.support.errors import NoughtsError
from simulations import RATE, group


def learner(metric, *seeds, name="q"):
    curves = [{metric: list(zip((0, 10, 20, 30), seed, strict=True))} for seed in seeds]
    return replace(group(metric, [seed[-1] for seed in seeds], name), curves=lambda: curves)


def joined_lines(figure):
    """The heights of each line, which for a curve are its band's two edges and then its mean."""
    lines = [line for line in figure.axes[0].lines if line.get_linestyle() != "None"]
    return [list(line.get_ydata()) for line in lines if len(set(line.get_xdata())) > 1]


def test_a_band_is_students_and_seeds_that_agree_get_a_hollow_marker():
    seeds = [0.5, 0.6, 0.7, 1.0], [0.5, 0.62, 0.72, 1.0], [0.5, 0.61, 0.75, 0.9]
    figure = draw([learner(RATE, *seeds)])
    lows, highs, means = joined_lines(figure)
    assert means == pytest.approx(np.mean(seeds, axis=0))
    student = stats.ttest_1samp([0.7, 0.72, 0.75], 0).confidence_interval()
    assert (lows[2], highs[2], highs[3]) == pytest.approx((*student, 1))
    (hollow,) = (line for line in figure.axes[0].lines if line.get_markerfacecolor() == "white")
    assert list(hollow.get_xdata()) == [0]
    assert "Hollow" in figure.get_supxlabel()
    assert max(figure.axes[0].get_yticks()) <= 1


def test_the_share_of_unbeatable_seeds_at_a_step_and_for_good():
    seeds = learner(UNBEATABLE, [0, 1, 0, 1], [0, 1, 1, 1], [0, 0, 1, 0], [0, 0, 0, 0])
    _, highs, shares = joined_lines(draw([seeds], ["unbeatable"]))
    assert shares == [0, 0.5, 0.5, 0.5]
    assert highs[0] == pytest.approx(stats.binomtest(0, 4).proportion_ci().high)
    assert joined_lines(draw([seeds], ["steps_to_unbeatable"]))[-1] == [0, 0.25, 0.25, 0.5]


def test_an_agent_without_a_curve_is_a_level_line():
    rule = replace(group(RATE, [0.9], "rule", exact=True), curves=lambda: [{}])
    assert joined_lines(draw([learner(RATE, [0.5, 0.6, 0.7, 1]), rule]))[-1] == [0.9, 0.9]


@pytest.mark.parametrize(
    ("values", "lines"), [([1, 3], 1), (["a", "b"], 0), ([False, True], 0), ([4, None], 0)]
)
def test_only_numbers_are_joined_by_a_line(values, lines):
    points = [replace(group(RATE, [0.5, 0.6], f"g:k={v}"), point={"k": v}) for v in values]
    assert len(joined_lines(draw(points, final=True))) == lines


def test_every_curve_differs_without_colour():
    assert len({Style.numbered(number)[1:] for number in range(STYLES)}) == STYLES
    with pytest.raises(NoughtsError, match="--final"):
        draw([learner(RATE, [0, 0, 0, 1])] * (STYLES + 1))


def test_a_name_stays_text():
    figure = draw([learner(RATE, [0, 0, 0, 1], name=r"_$\frac$")])
    assert len(figure.legends[0].get_texts()) == 1
    assert content_of(figure, "svg").startswith(b"<?xml")
