"""A camera's profile: reading it, showing scenes through it, and measuring it."""

import shlex

import attrs
import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner
from harness import one, run_study
from scipy import ndimage

import snellen
from snellen import Camera, cli, study
from snellen.contracts.results import Provenance
from snellen.contracts.serialisation import plain
from snellen.data.cameras.burst_reading import read_burst
from snellen.data.cameras.profiling import profile_of
from snellen.kinds.representation.stimuli import labelled
from snellen.workflows import arguments
from snellen.workflows.profiles.camera_files import as_camera, one_line
from snellen.workflows.run.comparability import stimulus_changes
from snellen.workflows.run.experiment_files import read_experiment

SENSOR = Camera(
    bit_depth=12, gain=0.4, read_noise=6.5, black_level=100, full_well=9000, prnu=0.01, dsnu=4, blur=0.9
)


def context(camera):
    return snellen.Context(snellen.Subject("any", "detector"), snellen.Settings(camera=camera))


def frames(camera, light, count, noise=None):
    given, rng = context(camera), np.random.default_rng(0)
    scene = snellen.Image(light * given.white, given.white)
    return np.array([study.photograph(given, scene, noise, rng).image.pixels for _ in range(count)])


def test_a_flat_field_has_the_mean_and_the_variances_of_emva_1288():
    stack = frames(SENSOR, np.full((200, 200), 0.5), 2).astype(float)
    temporal = np.var(stack[0] - stack[1]) / 2
    assert stack.mean() == pytest.approx(100 + 0.4 * 4500, rel=1e-3)
    assert temporal == pytest.approx(0.4**2 * (4500 + 6.5**2) + 1 / 12, rel=0.03)
    assert stack[0].var() - temporal == pytest.approx(0.4**2 * (45**2 + 4**2), rel=0.08)
    assert study.drawn_noise(context(SENSOR), 2, 2.1, 5) == (27, 80)
    assert frames(SENSOR, np.full((40, 40), 1.2), 1).max() == 100 + 0.4 * 9000


@pytest.mark.parametrize("distortion", [-0.15, 0.15])
def test_distortion_moves_the_truth_with_the_image(distortion):
    y, x = np.indices((120, 160))
    scene = snellen.Image(200 * np.exp(-((x - 30.3) ** 2 + (y - 25.6) ** 2) / 8))
    given, rng = context(Camera(distortion=distortion)), np.random.default_rng(0)
    image, xy = study.photograph(given, scene, 0, rng, points=[[30.3, 25.6]])
    assert np.hypot(*(xy[0] - [30.3, 25.6])) > 2
    assert [np.average(own, weights=image.pixels) for own in (x, y)] == pytest.approx(xy[0], abs=0.05)
    assert np.abs(study.photograph(given, scene, 0, rng).image.pixels - scene.pixels).max() <= 0.5


def test_the_bound_is_met_on_a_linear_camera_and_withheld_on_another():
    linear = run_study("corner-fit", "localisation", camera=SENSOR, noise=[27])
    assert 0.8 < one(linear.select("efficiency", feature="junction", noise=27)).value < 1.1
    smoothed = run_study("harris", "localisation", camera=Camera(smoothing=1), noise=[2])
    assert {row.limit for row in smoothed.select("rms_error")} == {None}
    assert {row.value for row in smoothed.select("efficiency")} == {None}
    assert "nan" not in " ".join(smoothed.sections[0].notes + smoothed.sections[0].weaknesses)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gane = 1", "Did you mean gain"),
        ("prnu = 1.5", r"prnu must be from 0 to 0.1 \(a fraction\)"),
        ("gain = 0.4", "needs its bit_depth"),
        ("depth = 12\nread_noise = 3", r"\(electrons\) needs its gain"),
        ("bit_depth = 8\nblack_level = 200", "black_level comes to 200 counts"),
        ("bit_depth = 12\ngain = 0.4\nfull_well = 10.5", "not thousands"),
        ("blur = 'soft'", "blur must be a number"),
        ("blur = nan", "blur must be from"),
        ("bayer = 'RGB'", "bayer must be"),
        ("noise_correlation = [[1, 2], [0, 0]]", "noise_correlation must be"),
        ("", "Nothing is stated"),
    ],
)
def test_an_impossible_profile_is_refused_by_its_key(tmp_path, text, cause):
    (tmp_path / "camera.toml").write_text(f"# mine\n{text}")
    with pytest.raises(snellen.UsageError, match=cause):
        arguments.settings({"camera": tmp_path / "camera.toml"})


@pytest.mark.parametrize(
    "sheet",
    [
        {"bit_depth": 12, "gain": 0.4, "full_well": 10_000},
        {"bit_depth": 12, "gain": 0.8, "full_well": 4800, "black_level": 100},
        {"bit_depth": 16, "gain": 6, "full_well": 10_500},
        {"bit_depth": 12, "gain": 0.125},
        {"bit_depth": 8, "gain": 0.025},
    ],
)
def test_a_gain_typed_as_its_reciprocal_is_refused_with_both_readings(sheet):
    assert as_camera(sheet).gain == sheet["gain"]
    with pytest.raises(
        snellen.UsageError, match=f"for each electron.*for each count.*gain = {sheet['gain']}\\."
    ):
        as_camera(sheet | {"gain": 1 / sheet["gain"]})


def test_a_raised_gain_can_be_confirmed_and_stays_so_in_a_command():
    camera = as_camera({"bit_depth": 12, "gain": 2.5, "full_well": 10_000, "gain_confirmed": True})
    assert as_camera(one_line(camera)) == as_camera(plain(camera)) == camera
    assert as_camera({"bit_depth": 12, "gain": 2.5, "full_well": 1600}).gain == 2.5


def test_a_profile_is_the_same_from_a_command_a_result_and_an_experiment(tmp_path):
    camera = Camera(bit_depth=10, noise=3, bayer="GRBG", noise_correlation=[[1, 0.4], [0.3, 0.1]])
    assert as_camera(*shlex.split(shlex.quote(one_line(camera)))) == as_camera(plain(camera)) == camera
    (tmp_path / "lens.toml").write_text("Blur = 1.2")
    for text in 'camera = "lens.toml"', "[camera]\nblur = 1.2":
        (tmp_path / "run.toml").write_text(text)
        assert read_experiment(tmp_path / "run.toml")[1] == {"camera": Camera(blur=1.2)}


def test_runs_through_different_cameras_are_told_apart_by_the_key():
    def run(camera):
        return Provenance(settings=plain(snellen.Settings(camera=camera)))

    assert stimulus_changes(run(Camera(blur=1)), run(Camera(blur=1))) == []
    assert stimulus_changes(run(None), run(Camera(blur=2))) == [
        "the camera's blur was not stated, and is now 2"
    ]


def test_a_representations_drawn_shapes_pass_through_the_camera():
    def corner(camera):
        subject = snellen.Subject("any", "representation")
        given = snellen.Context(
            subject, snellen.Settings(effort="quick", camera=camera), options={"stimuli": "shapes"}
        )
        return labelled(given).load(0).pixels[0, 0]

    assert corner(Camera(vignetting=0.5)) == pytest.approx(corner(None) / 2, abs=1)


def test_an_estimators_images_pass_through_the_camera():
    def errors(camera):
        sheet = run_study("intensity-registration,motion=translation", "accuracy", camera=camera, noise=[2])
        return sheet.select("rms_error")[0], sheet.select("efficiency")[0].value

    (sharp, _), (soft, efficiency) = (errors(attrs.evolve(SENSOR, blur=blur, prnu=None)) for blur in (0.5, 2))
    assert soft.value > 1.3 * sharp.value and soft.limit > 1.3 * sharp.limit and 0.6 < efficiency < 1.25


def steps_of_light():
    """Slanted squares, integrated over each pixel, of which the brightest are beyond saturation."""
    y, x = np.indices((480, 800)) / 4
    fine = np.where(((y + 0.1 * x) // 30 + (x - 0.1 * y) // 40) % 2, 0.1, 0.3 + 0.22 * ((x - 0.1 * y) // 40))
    return fine.reshape(120, 4, 200, 4).mean(axis=(1, 3))


@pytest.mark.parametrize("names", [("dark", "flat", "chart"), ("chart",)])
def test_the_command_states_what_the_bursts_tell_and_no_more(tmp_path, names):
    lights = {"dark": np.zeros((120, 200)), "flat": np.full((120, 200), 0.5), "chart": steps_of_light()}
    for name in names:
        (tmp_path / name).mkdir()
        for i, frame in enumerate(frames(SENSOR, lights[name], 6)):
            PIL.Image.fromarray(frame).save(tmp_path / name / f"{i}.png")
    words = ["camera", str(tmp_path), "--out", str(out := tmp_path / "camera.toml")]
    assert CliRunner().invoke(cli.snellen, words).exit_code == 0
    found = as_camera(out)
    if "dark" in names:
        assert found.stated() == pytest.approx(SENSOR.stated(), rel=0.06)
    assert found.deviation(1500) == pytest.approx(SENSOR.deviation(1500), rel=0.03)
    assert "dark" in names or found.stated().keys() == {"bit_depth", "blur", "gain", "noise", "noise_at"}
    out.write_text("mine")
    assert CliRunner().invoke(cli.snellen, words).exit_code == 2 and out.read_text() == "mine"


def test_the_correlation_of_smoothed_noise_is_the_gaussians():
    reading = read_burst(frames(Camera(smoothing=1), steps_of_light() * 0.7, 6, noise=8), 255)
    assert reading.covariance[0] == pytest.approx(np.exp(-(np.arange(9) ** 2) / 4), abs=0.03)
    assert (reading.sharpening, reading.jpeg) == (0, 0)


def test_flicker_above_a_black_level_is_no_noise():
    rng, light = np.random.default_rng(0), 2000 * steps_of_light()
    stack = np.rint([600 + rng.normal(light * own, 5) for own in rng.normal(1, 0.05, 8)])
    camera = profile_of({"chart": read_burst(stack, 4095)}, 4095).camera
    assert (camera.noise, camera.noise_correlation, camera.gain) == (pytest.approx(5, rel=0.02), None, None)


def test_a_box_filter_reads_as_its_standard_deviation():
    stack = ndimage.uniform_filter(
        frames(Camera(blur=0.7), steps_of_light() * 0.7, 4, noise=4) * 1.0, (1, 5, 5)
    )
    assert read_burst(stack, 255).blur == pytest.approx(np.sqrt(0.7**2 + 2), rel=0.08)


def test_a_data_sheets_names_are_understood():
    sheet = {"bits": 12, "System gain": 0.4, "temporal_dark_noise": 6.5, "saturation_capacity": 9000}
    assert as_camera({"camera": sheet}) == Camera(bit_depth=12, gain=0.4, read_noise=6.5, full_well=9000)


def test_chance_in_a_few_small_frames_is_no_correlation():
    reading = read_burst(frames(Camera(blur=1), np.full((50, 60), 0.5), 3, noise=4), 255)
    assert profile_of({"wall": reading}, 255).camera.stated().keys() == {"bit_depth", "noise"}


def test_frames_that_share_their_noise_are_refused():
    stack = frames(Camera(blur=1), steps_of_light() * 0.7, 3, noise=4).repeat(3, axis=0)
    with pytest.raises(snellen.UsageError, match="shares its noise"):
        read_burst(stack, 255)


def test_bursts_of_another_simulator_predict_its_precision(tmp_path):
    pytest.importorskip("cv2", reason="the other simulator needs OpenCV")
    import burst_precision
    import other_camera

    def process(frame):
        return other_camera.compressed(other_camera.sharpened(other_camera.demosaiced(frame)), 85)

    true, predicted = burst_precision.true_and_predicted(tmp_path, 1, process=process)
    assert predicted == pytest.approx(true, rel=0.25)
