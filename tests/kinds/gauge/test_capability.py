"""The gauge study of a table of parts."""

import numpy as np
import pytest
from harness import check_kit_rules, run_study
from PIL import Image

import snellen
from snellen.kinds.gauge.capability.anova import Anova
from snellen.kinds.gauge.capability.figures import CGK, repeat_pulls
from snellen.kinds.gauge.capability.table import PartTable
from snellen.report.first_screen.standing import Standing


def opened(folder, *lines):
    (folder / "parts.csv").write_text("\n".join(lines), encoding="utf-8")
    return PartTable().open(snellen.DataRequest(folder))


def values_of(sheet):
    return {row.metric: row.value for row in sheet.measurements}


def crossed(rng, interaction, parts=10, operators=3, trials=3):
    sizes = ((1, (parts, 1, 1)), (0.5, (operators, 1)), (interaction, (parts, operators, 1)))
    values = sum(rng.normal(0, sd, shape) for sd, shape in sizes) + rng.normal(
        0, 0.2, (parts, operators, trials)
    )
    return values, *np.indices(values.shape)[:2]


@pytest.mark.parametrize("interaction", [0, 0.3])
def test_a_balanced_study_follows_the_textbook(interaction):
    y, parts, operators = crossed(np.random.default_rng(3), interaction)
    by_part, by_operator, cells = y.mean(axis=(1, 2)), y.mean(axis=(0, 2)), y.mean(axis=2)
    error = y.var(axis=2, ddof=1).mean()
    mixed = 3 * np.sum((cells - by_part[:, None] - by_operator + y.mean()) ** 2) / 18
    anova = Anova(y.ravel(), parts.ravel(), operators.ravel())
    assert (anova.f, anova.pooled) == (pytest.approx(mixed / error), not interaction)
    if anova.pooled:
        error = mixed = (60 * error + 18 * mixed) / 78
    operator, part = by_operator.var(ddof=1) - mixed / 30, by_part.var(ddof=1) - mixed / 9
    assert [own[0] for own in anova.variances()] == pytest.approx(
        [error, operator + (mixed - error) / 3, part]
    )


def test_missing_readings_leave_the_variances_unbiased(monkeypatch):
    monkeypatch.setattr("snellen.kinds.gauge.capability.anova._DRAWS", 1)
    rng, found = np.random.default_rng(0), []
    for _ in range(600):
        kept = rng.random((10, 3, 3)) < 0.6
        found.append([own[0] for own in Anova(*(own[kept] for own in crossed(rng, 0.4))).variances()])
    errors = np.mean(found, axis=0) - [0.2**2, 0.5**2 + 0.4**2, 1]
    assert np.all(np.abs(errors) < 3.5 * np.std(found, axis=0) / np.sqrt(600))


def test_one_reference_part_gives_cg_and_cgk(tmp_path):
    readings = np.random.default_rng(0).normal(10.002, 0.001, 25)
    data = opened(tmp_path, "Part;Value;Reference", *(f"a;{v};10".replace(".", ",") for v in readings))
    sheet = run_study("caliper", "capability", data=data, options={"tolerance": 0.1})
    found, s, bias = values_of(sheet), readings.std(ddof=1), readings.mean() - 10
    expected = [0.02 / (6 * s), (0.01 - bias) / (3 * s), bias]
    assert [found[name] for name in ("cg", "cgk", "bias")] == pytest.approx(expected)
    assert "grr" not in found and [own.code for own in sheet.findings] == ["recorded-values"]


def test_operators_who_share_no_part_have_no_reproducibility(tmp_path):
    rows = [f"{part},{'AB'[part % 2]},{part + 0.1 * trial}" for part in range(6) for trial in range(2)]
    found = values_of(
        run_study("stored-readings", "capability", data=opened(tmp_path, "part,operator,value", *rows))
    )
    assert found["repeatability_sd"] == pytest.approx(0.1 / 2**0.5)
    assert not {"reproducibility_sd", "grr"} & found.keys()


@pytest.fixture
def photographed(tmp_path):
    rng, lines = np.random.default_rng(0), ["image,part,operator,reference"]
    y, x = np.mgrid[:70, :90]
    for index in range(16):
        part, (cx, cy) = index // 4, rng.uniform(33, 37, 2)
        disc = 1 / (1 + np.exp(1.5 * (np.hypot(x - cx, y - cy) - 20 - part)))
        Image.fromarray(np.uint8(rng.normal(50 + 150 * disc, 2))).save(tmp_path / f"{index}.png")
        lines.append(f"{index}.png,{part},{'AB'[index % 2]},{0.1 * (20 + part)}")
    return opened(tmp_path, *lines, lines[1], ",0,A,", ",1,B,")


def test_pixels_are_brought_to_the_unit_of_the_references(photographed):
    unpooled = ["reproducibility_sd", "grr_sd", "part_sd", "grr", "distinct_categories", "interaction_f"]
    options = {"pixel_size": 0.05, "unit": "mm"}
    sheet, _ = check_kit_rules(
        "circle-gauge", "capability", data=photographed, options=options, unpooled=unpooled
    )
    found = values_of(sheet)
    assert len(photographed.parts) == 16 and abs(found["bias"]) < 0.005 and found["grr"] < 0.01


def test_variances_are_audited_on_repeats(photographed):
    circle = snellen.load("circle-gauge")

    class Overconfident:
        traits = snellen.Traits(measures="disc-diameter", returns="px")

        def measure(self, image):
            found = circle.measure(image)
            return snellen.Estimate(found.value, found.covariance / 100**2)

    options = {"pixel_size": 0.05}
    honest, bold = (
        run_study(own, "capability", data=photographed, options=options)
        for own in ("circle-gauge", Overconfident)
    )
    assert values_of(bold)["error_scale"] == pytest.approx(100 * values_of(honest)["error_scale"])
    assert honest.verdicts[0].verdict != "refuted" == bold.verdicts[0].verdict
    # The scorecard takes the figures of one condition together, so another would displace the gauge study.
    assert all(not row.condition for row in bold.measurements if row.headline)


def test_stored_readings_are_the_values_beside_the_images(photographed, tmp_path):
    data = opened(tmp_path, "image,part,value", "0.png,a,1.0", "1.png,a,1.2", "2.png,a,", "3.png,a,1.4")
    sheet = run_study("stored-readings", "capability", data=data)
    assert values_of(sheet)["repeatability_sd"] == pytest.approx(0.2) and not sheet.findings


def test_the_pulls_of_repeats_sum_to_their_weighted_squares():
    values, variances = np.array([5, 9, 6, np.nan, 8]), np.array([1, 1, 4, 1, 0.25])
    pulls, own = repeat_pulls(values, variances, "abaaa"), [0, 2, 4]
    mean = np.average(values[own], weights=1 / variances[own])
    assert list(pulls) == [2, 4]
    assert sum(pull**2 for pull in pulls.values()) == pytest.approx(
        sum((values - mean)[own] ** 2 / variances[own])
    )


@pytest.mark.parametrize("unit", [" [mm]", " (µm)", " in mm", "/mm", "_mm"])
def test_a_heading_may_end_in_its_unit(tmp_path, unit):
    data = opened(tmp_path, f"Teil;Messwert{unit};Referenz{unit}", "1;2,5;2,4")
    assert (list(data.values), list(data.references)) == ([2.5], [2.4])


def test_a_heading_in_another_unit_than_the_option_is_refused(tmp_path):
    opened(tmp_path, "part;value [µm]", "1;2,5")
    PartTable().open(snellen.DataRequest(tmp_path, snellen.Settings(options={"unit": "um"})))
    with pytest.raises(snellen.UsageError, match="units differ"):
        PartTable().open(snellen.DataRequest(tmp_path, snellen.Settings(options={"unit": "mm"})))


def test_a_tolerance_with_a_decimal_comma_is_told_to_use_a_point(tmp_path):
    data = opened(tmp_path, "part;value", "1;2,5", "1;2,6")
    with pytest.raises(snellen.UsageError, match="with a point"):
        run_study("stored-readings", "capability", data=data, options={"tolerance": "0,1"})


def test_german_headings_are_read(tmp_path):
    data = opened(tmp_path, "Teil;Prüfer;Messwert;Referenz", "1;A;2,5;2,4", "1;B;2,6;")
    assert (data.operators, list(data.values), list(data.references)) == (["A", "B"], [2.5, 2.6], [2.4, 2.4])


@pytest.mark.parametrize("options", [{}, {"unit": "mm"}])
def test_readings_in_another_unit_than_the_references_are_refused(photographed, options):
    with pytest.raises(Exception, match="pixel_size"):
        run_study("circle-gauge", "capability", data=photographed, options=options)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["part,value,reference", "1,2,2", "1,2,3"], "line 3: part 1 has the reference 2"),
        (["part,value [µm],reference [mm]", "1,2,2"], "units differ"),
        (["part,value [µm],value [mm]", "1,2,2"], "could be any of"),
        (["part,value", "1,2", ",3"], "line 3: the part is empty"),
        (["part,size", "1,2"], "needs a column 'image' or 'value'"),
        (["image,part", "a.png,1", "a.png,2"], "listed before"),
    ],
)
def test_a_table_that_contradicts_itself_is_refused(tmp_path, lines, words):
    with pytest.raises(snellen.UsageError, match=words):
        opened(tmp_path, *lines)


@pytest.mark.parametrize(("low", "high", "passes"), [(1.4, 2, True), (1, 2, None), (0.5, 1.2, False)])
def test_a_capability_passes_only_if_its_whole_interval_does(low, high, passes):
    assert Standing(CGK.measure(((low + high) / 2, low, high, 5), {}), CGK).passes is passes
