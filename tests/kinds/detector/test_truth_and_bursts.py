"""A detector on the user's own frames: against a table of true points, and over bursts."""

import numpy as np
import PIL.Image
import pytest
import tifffile
from harness import check_kit_rules, one, run_study
from scipy import ndimage, special

import snellen
from snellen.data.layouts.folder import Folder
from snellen.data.layouts.points.table import PointTable
from snellen.kinds.detector.real import tracks

SIZE = (150, 110)
GRID = np.mgrid[20:140:28, 18:100:26].reshape(2, -1).T.astype(float)
USUAL = {"axes": "xy", "origin": "centre"}


def dots(xy, rng, radius=5.0):
    y, x = np.indices(SIZE[::-1])
    distance = np.hypot(x - xy[:, :1, None], y - xy[:, 1:, None]).min(axis=0)
    return snellen.Image.quantised(
        60 + 120 * special.ndtr(radius - distance) + rng.normal(0, 2, x.shape)
    ).pixels


def table_of_dots(folder, written=lambda xy: xy, header="image,x,y", count=6, radius=5.0):
    rng, rows = np.random.default_rng(0), [header]
    for i in range(count):
        xy = GRID + rng.uniform(-4, 4, GRID.shape)
        PIL.Image.fromarray(dots(xy, rng, radius)).save(folder / f"{i}.png")
        rows += [f"{i}.png,{x},{y}" for x, y in written(xy)]
    (folder / "truth.csv").write_text("\n".join(rows))
    return folder


def opened(path, layout=PointTable, **settings):
    return layout().open(snellen.DataRequest(path, snellen.Settings(**settings)))


def centroids(offset=(0, 0), spread=0.0, stated=None, drop=0, extra=()):
    class Centroids:
        def detect(self, image):
            labels, count = ndimage.label(ndimage.binary_dilation(image > 0.45, iterations=3))
            ink = np.maximum(image - 0.3, 0)
            xy = np.array(ndimage.center_of_mass(ink, labels, range(1, count + 1)))[drop:, ::-1] + offset
            xy += np.random.default_rng(int(image.sum() * 255)).normal(0, spread, xy.shape)
            xy = np.concatenate([xy, np.reshape(extra, (-1, 2))])
            return snellen.Features(xy, covariance=stated and [np.eye(2) * stated**2] * len(xy))

    return Centroids


def values(results, *metrics):
    return [one(results.select(metric)).value for metric in metrics]


def test_errors_misses_and_false_points_are_those_that_were_put_in(tmp_path):
    detector = centroids((0.3, -0.4), drop=2, extra=[(3, 3), (5, 105), (146, 4)])
    results, _ = check_kit_rules(
        detector, "truth", data=opened(table_of_dots(tmp_path), group_by=".*", options=USUAL)
    )
    found = values(results, "rms_error", "bias_x", "bias_y", "miss_rate", "false_points", "median_error")
    assert found == pytest.approx([0.5, 0.3, -0.4, 0.1, 3, 0.5], abs=0.01)
    assert {row.source for row in results.measurements} == {"yours"}


@pytest.mark.parametrize(("stated", "verdict"), [(0.2, "supported"), (0.1, "refuted")])
def test_covariances_are_audited_against_the_table(tmp_path, stated, verdict):
    points = opened(table_of_dots(tmp_path, count=16), group_by=".*", options=USUAL)
    assert (
        one(run_study(centroids(spread=0.2, stated=stated), "truth", data=points).verdicts).verdict == verdict
    )


@pytest.mark.parametrize(
    ("written", "option", "value"),
    [
        (lambda xy: xy[:, ::-1], "axes", "yx"),
        (lambda xy: xy * [1, -1] + [0, SIZE[1] - 1], "axes", "y-up"),
        (lambda xy: (xy + 0.5) / SIZE, "axes", "fractions"),
        (lambda xy: xy + 0.5, "origin", "corner"),
        (lambda xy: xy + 1, "origin", "one"),
    ],
)
def test_another_convention_is_refused_with_the_option_that_reads_it(tmp_path, written, option, value):
    true = opened(table_of_dots(tmp_path, count=1, radius=9), options=USUAL).points["0.png"]
    with pytest.raises(snellen.UsageError, match=f"--set {option}={value}"):
        opened(table_of_dots(tmp_path, written, count=1, radius=9))
    assert opened(tmp_path, options={option: value}).points["0.png"] == pytest.approx(true)


def test_points_clicked_to_the_nearest_pixel_or_on_no_feature_are_taken_as_they_are(tmp_path):
    for written in np.rint, lambda xy: xy + np.array([9, 8]):
        assert len(opened(table_of_dots(tmp_path, written, count=1)).points["0.png"]) == len(GRID)


def test_rows_and_columns_and_a_region_of_interest(tmp_path):
    whole = opened(table_of_dots(tmp_path, count=1)).points["0.png"]
    part = opened(table_of_dots(tmp_path, lambda xy: xy[:, ::-1], "File,Row,Col", 1), roi=(34, 0, 116, 110))
    assert part.points["0.png"] == pytest.approx(whole[whole[:, 0] > 34] - [34, 0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,x,y\nlost.png,5,5", "line 2: 'lost.png' is no image"),
        ("image,x,y\n0.png,5,", "needs both x and y"),
        ("image,x,y\n0.png,500,500", "lies outside 0.png"),
        ("image,x,y,id\n0.png,5,5,a\n0.png,9,9,a", "two positions"),
        ("image,x,y,scene\n0.png,5,5,a\n0.png,9,9,b", "two scenes"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, text, cause):
    (table_of_dots(tmp_path, count=1) / "truth.csv").write_text(text)
    with pytest.raises(snellen.UsageError, match=cause):
        opened(tmp_path)


@pytest.mark.parametrize("row", ["0.png;104,250;44,500", "0.png;104.250;44.500"])
def test_three_decimals_are_not_taken_for_thousands(tmp_path, row):
    (table_of_dots(tmp_path, count=1) / "truth.csv").write_text(f"image;x;y\n{row}")
    assert opened(tmp_path).points["0.png"].tolist() == [[104.25, 44.5]]


def test_a_detectors_output_in_the_folder_is_no_truth(tmp_path):
    (table_of_dots(tmp_path, count=1) / "truth.csv").rename(output := tmp_path / "detections.csv")
    assert not PointTable().recognises(tmp_path) and PointTable().recognises(output)


def stacks(folder, shake=0.0, count=4):
    rng = np.random.default_rng(1)
    for i in range(count):
        xy = GRID + rng.uniform(-4, 4, GRID.shape)
        frames = [dots(xy + rng.normal(0, shake, 2), rng) for _ in range(6)]
        tifffile.imwrite(folder / f"{i}.tif", np.array(frames), photometric="minisblack")
    return opened(folder, Folder, group_by="folder")


@pytest.mark.parametrize("shake", [0, 0.2])
def test_scatter_is_the_detectors_own_however_the_camera_shakes(tmp_path, shake):
    detector = centroids((0.4, 0), spread=0.1, stated=0.05)
    results, _ = check_kit_rules(detector, "burst", data=stacks(tmp_path, shake))
    found = values(results, "scatter", "rms_scatter", "stated_error", "scatter_scale", "miss_rate")
    assert found == pytest.approx([0.1414, 0.1414, 0.0707, 2, 0], rel=0.12)
    assert [row.value for row in results.select("shake")] == pytest.approx([0.28] if shake else [], rel=0.3)
    assert one(results.verdicts).verdict == "refuted"


@pytest.mark.parametrize("lost", [0, 0.3, 0.7])
def test_peaks_of_noise_are_not_counted_as_lost_points(lost):
    rng, grid = np.random.default_rng(0), np.mgrid[:20, :15].reshape(2, -1).T * 20.0

    def frame(share, peaks):
        real = rng.normal(grid, 0.05)[rng.random(len(grid)) >= share]
        return snellen.Features(np.concatenate([real, rng.uniform(0, 300, (peaks, 2))]))

    peaks = 200 if lost < 0.5 else 0
    own = tracks.follow([frame(0, peaks), *(frame(lost, peaks) for _ in range(7))], False)
    assert own.missed / own.offered == pytest.approx(lost, abs=0.05)
    assert (own.strong, own.weak) == pytest.approx((300, peaks), abs=3)


def test_a_burst_never_supports_a_covariance(tmp_path):
    assert not run_study(centroids(spread=0.1, stated=0.1), "burst", data=stacks(tmp_path)).verdicts


def test_dark_and_flat_bursts_take_no_calls_from_the_scenes(tmp_path):
    alone = run_study(centroids(), "burst", data=stacks(tmp_path))
    for name, level in ("dark", 10), ("flat", 128):
        frames = np.random.default_rng(0).normal(level, 2, (6, *SIZE[::-1])).astype(np.uint8)
        tifffile.imwrite(tmp_path / f"{name}.tif", frames, photometric="minisblack")
    beside = run_study(centroids(), "burst", data=opened(tmp_path, Folder, group_by="folder"))
    assert values(beside, "rms_scatter") == pytest.approx(values(alone, "rms_scatter"))


def test_frames_that_move_are_no_burst(tmp_path):
    with pytest.raises(snellen.Skip, match="move"):
        run_study(centroids(), "burst", data=stacks(tmp_path, shake=4, count=1))


@pytest.mark.parametrize(("form", "kind"), [("gray", np.uint8), ("gray16le", np.uint16)])
def test_a_lossless_video_gives_its_frames(tmp_path, form, kind):
    av = pytest.importorskip("av", reason="videos need the extra `video`")
    rng = np.random.default_rng(0)
    frames = [dots(GRID, rng).astype(kind) * (np.iinfo(kind).max // 255) for _ in range(5)]
    with av.open(tmp_path / "clip.mkv", "w") as file:
        stream = file.add_stream("ffv1", width=SIZE[0], height=SIZE[1], pix_fmt=form)
        for frame in [*(av.VideoFrame.from_ndarray(own, format=form) for own in frames), None]:
            file.mux(stream.encode(frame))
    images = opened(tmp_path / "clip.mkv", Folder)
    assert np.array_equal([images.load(name).pixels for name in one(list(images.scenes.values()))], frames)
