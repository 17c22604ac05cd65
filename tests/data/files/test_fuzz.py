"""Whatever a file holds, a reader gives an answer or a UsageError. SNELLEN_FUZZ sets the number of examples."""

import contextlib
import copy
import gzip
import io
import json
import os
import pickle
import re
import zipfile

import numpy as np
import PIL.Image
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from rich.console import Console
from scipy.io import savemat

import snellen
from snellen import DataRequest, UsageError
from snellen.contracts import results
from snellen.contracts.exhibits import Marks
from snellen.contracts.serialisation import plain
from snellen.contracts.spec import parse
from snellen.data.files.tables.reading import read_table
from snellen.data.layouts.boundary_drawings import BoundaryDrawings
from snellen.data.layouts.folder import Folder
from snellen.data.layouts.labelled.cifar import Cifar
from snellen.data.layouts.labelled.feature_tables import FeatureTables
from snellen.data.layouts.labelled.idx import Idx
from snellen.data.layouts.labelled.label_table import LabelTable
from snellen.data.layouts.labelled.npz import Archives
from snellen.data.layouts.pairs.homography_files import read_homography
from snellen.data.layouts.pairs.middlebury import Middlebury
from snellen.data.layouts.pairs.pair_list import PairList
from snellen.data.layouts.pairs.sequences import Sequences
from snellen.data.sets.tabular.predictions import stated_predictions
from snellen.report import documents, files, index, latex, page, spreadsheet, terminal
from snellen.workflows.run.experiment_files import read_experiment

pytestmark = pytest.mark.filterwarnings("ignore")
fuzz = settings(max_examples=int(os.environ.get("SNELLEN_FUZZ", 12)), suppress_health_check=list(HealthCheck))

PIXELS = np.random.default_rng(0).integers(0, 256, (16, 20), np.uint8)
WORDS = [
    *(bytes([mark]) for mark in b"\0\xff\n\r\t ,;|\"'\\/.-+=#%()[]{}01e"),
    *(b"nan", b"inf", b"1e999", b"1e308", b"9" * 5000, b"\xff\xff\xff\x7f", b"..", b"~x", "é−²".encode()),
]


@st.composite
def damaged(draw, content):
    """``content`` with a few stretches replaced, half of them in its header."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)) | st.integers(0, min(len(content), 200)))
        new = draw(st.sampled_from(WORDS) | st.binary(max_size=4))
        cut = draw(st.sampled_from([len(new), len(new), 0, 1, 8, len(content)]))
        content = content[:start] + new + content[start + cut :]
    return content


def saved(write):
    write(file := io.BytesIO())
    return file.getvalue()


def image(kind, pixels=PIXELS):
    return saved(lambda file: PIL.Image.fromarray(pixels).save(file, kind))


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


def layout(kind, name=""):
    def read(folder):
        return kind().open(DataRequest(folder / name)) if kind().recognises(folder / name) else None

    return read


def predictions(folder):
    return stated_predictions(layout(FeatureTables, "t.csv")(folder))


VIEWS = {"im0.png": image("png"), "im1.png": image("png", PIXELS[::-1])}
PFM = image("ppm", np.full((16, 20), 2, np.float32))
PLANES = np.zeros((1, 3072), np.uint8)
MATLAB = {"groundTruth": np.array([{"Boundaries": PIXELS > 200}], object)}
PAIRS = b"a,b,h11,h12,h13,h21,h22,h23,h31,h32,h33,disparity,scale\nim0.png,im1.png,1,0,2,0,1,0,0,0,1,,\n"
EXPERIMENT = (
    b'algorithms = ["m.py:A,b=2"]\ndata = "d"\nroi = [0, 0, 9, 9]\n[noise]\nlevels = [2.5]\n[options]\na = 1'
)
# Each reader, and its sound files. The first is the one to damage.
READERS = {
    "features": (
        layout(FeatureTables, "t.csv"),
        {"t.csv": b"Pets\n\nid;x;c;label;split\n1;1,5;red;cat;train\n2;2;blue;dog;test\n"},
    ),
    "predictions": (predictions, {"t.csv": b"label,p_a,p_b,predicted\na,0.75,0.25,a\nb,10%,0.9,b\n"}),
    "labels": (
        layout(LabelTable),
        {"labels.csv": b"path,label,split\nim0.png,a,train\nim1.png,b,test", **VIEWS},
    ),
    "pairs": (
        layout(PairList),
        {"pairs.csv": PAIRS + b"im1.png,im0.png,,,,,,,,,,d.pfm,2", "d.pfm": PFM, **VIEWS},
    ),
    "homography": (
        layout(Sequences),
        {"H_1_2": b"1.5 0 2\n0 1 3\n0 0 1\n", "1.png": image("png"), "2.png": image("png")},
    ),
    "pfm": (layout(Middlebury), {"disp0.pfm": PFM, **VIEWS}),
    "calibration": (
        layout(Middlebury),
        {"calib.txt": b"cam0=[1 0 2]\ndoffs=3.5\n", "disp0.pfm": PFM, **VIEWS},
    ),
    "scale": (
        layout(Middlebury),
        {"info.txt": b"64\n59\n", **dict.fromkeys(["imL.png", "imR.png", "groundtruth.png"], image("png"))},
    ),
    "bsds": (
        layout(BoundaryDrawings),
        {
            "groundTruth/a.mat": saved(lambda file: savemat(file, MATLAB, do_compression=True)),
            "images/a.png": image("png"),
        },
    ),
    "idx": (
        layout(Idx),
        {"images-idx3-ubyte": idx(PIXELS[:2, None]), "labels-idx1-ubyte": idx(PIXELS[0, :2])},
    ),
    "gzip": (
        layout(Idx),
        {
            "labels-idx1-ubyte.gz": gzip.compress(idx(PIXELS[0, :2]), mtime=0),
            "images-idx3-ubyte": idx(PIXELS[:2, None]),
        },
    ),
    "cifar": (layout(Cifar), {"test_batch.bin": bytes(3073)}),
    "pickle": (layout(Cifar), {"test_batch": pickle.dumps({b"labels": [3], b"data": PLANES}, 2)}),
    "npz": (layout(Archives, "a.npz"), {"a.npz": saved(lambda file: np.savez(file, x=PIXELS[:2], y=[0, 1]))}),
    "pgm": (layout(Folder), {"a.pgm": image("ppm")}),
    "tiff": (layout(Folder), {"a.tif": image("tiff", PIXELS.astype(np.uint16))}),
    "experiment": (lambda folder: read_experiment(folder / "e.toml"), {"e.toml": EXPERIMENT}),
}


@pytest.mark.parametrize("reader", READERS)
def test_a_damaged_file_is_read_or_refused(tmp_path, reader):
    read, contents = READERS[reader]
    for name, content in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert read(tmp_path)
    name = next(iter(contents))

    @fuzz
    @given(damaged(contents[name]))
    def attempt(content):
        (tmp_path / name).write_bytes(content)
        with contextlib.suppress(UsageError):
            read(tmp_path)

    attempt()


@fuzz
@given(
    st.dictionaries(
        st.sampled_from(
            [
                "x",
                "images",
                "y",
                "group",
                "split",
                "classes",
                "proba",
                "x_train",
                "x_test",
                "y_train",
                "y_test",
            ]
        ),
        arrays.arrays(
            st.sampled_from(["u1", ">u2", "i2", "u8", "f2", "f8", "c8", "?", "U2", "S2", "M8[s]", "u1,u1"]),
            st.sampled_from([(), (0,), (1,), (2,), (2,), (2, 0), (2, 1), (2, 2), (2, 2, 2), (2, 1, 2, 3)]),
        ),
        max_size=4,
    )
)
def test_an_archive_of_any_arrays_is_read_or_refused(tmp_path, content):
    np.savez(tmp_path / "a.npz", **({"y": [0, 1]} | content))
    with contextlib.suppress(UsageError):
        assert len(layout(Archives, "a.npz")(tmp_path)) > 0


def test_an_archive_that_would_unpack_past_the_limit_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("x.npy", b"")
        archive.infolist()[0].file_size = 9 * 10**9
    with pytest.raises(UsageError, match="more than 8 GB"):
        layout(Archives, "a.npz")(tmp_path)


@fuzz
@given(
    arrays.arrays(float, (3, 3), elements=st.floats(-0.3, 0.3)),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ",")]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["", "\ufeff", "My matrix\n", "Run 2, left\n\n"]),
    st.sampled_from(["{!r}", "{:.17E}", "{:.4f}"]),
)
def test_numbers_come_back_however_a_spreadsheet_spelt_them(tmp_path, change, marks, end, title, form):
    cells = [[form.format(value) for value in row] for row in (1500 * (np.eye(3) + change)).tolist()]
    lines = [marks[0].join(cell.replace(".", marks[1]) for cell in row) for row in cells]
    (path := tmp_path / "t.csv").write_bytes((title + end.join(lines)).encode())
    assert (read_homography(path) == np.array(cells, float)).all()
    path.write_bytes((title + end.join([marks[0].join("ABC"), *lines])).encode())
    assert (read_table(path).matrix("abc") == np.array(cells, float)).all()


@fuzz
@given(damaged(b'bow,descriptor=(m.py:A,step=4),a=[1,{b="c"}],d=1e+3+knn,k=20'))
def test_a_mistyped_algorithm_is_understood_or_refused(text):
    try:
        spec = parse(text.decode(errors="surrogateescape"))
    except UsageError:
        return
    assert str(spec).startswith((spec.representation or spec).name)


OWNER = {"algorithm": "a", "study": "s"}
CHART = snellen.Chart("t", "x", "y", [snellen.Series("a", [1, 2], [1, 2], [0, 1], [2, 3])], y_log=True)
RESULTS = plain(
    results.Results(
        provenance=results.Provenance(
            settings={"effort": "quick", "noise": [2]},
            algorithms=[results.AlgorithmRecord(name="a", kind="detector")],
            data=[results.DataRecord(path="p", layout="l", digest="d")],
        ),
        measurements=[
            snellen.Measurement(
                **OWNER, metric="m", condition={"c": 1}, value=1, low=0, high=2, n=3, headline="h"
            )
        ],
        failures=[snellen.Failure(**OWNER, kind="error", message="m")],
        sections=[
            results.Section(
                **OWNER,
                metrics=[snellen.Metric("m", "meaning")],
                charts=[CHART],
                grids=[snellen.Grid("g", ["r"], ["c"], [[3.0]])],
                pictures=[snellen.Picture("c", 1, 1, "png", "", [Marks("m", "found", [(0, 0)], [(1, 1)])])],
            )
        ],
        models=[results.LearntModel(**OWNER, name="m", content={"w": 1.5})],
        decisions=[
            results.Decision(kind="gate", title="t", tables=[results.TextTable(columns=["c"], rows=[["r"]])])
        ],
    )
)
ODD = [
    None,
    True,
    0,
    -1,
    10**400,
    1e308,
    5e-324,
    "",
    "nan",
    "\ud800\x1b",
    [],
    [None],
    [[]],
    {},
    {"a": [1]},
    ...,
]


def places(content, path=()):
    yield path
    if isinstance(content, dict | list):
        for key in content if isinstance(content, dict) else range(len(content)):
            yield from places(content[key], (*path, key))


@pytest.fixture
def without_vega():
    """Jinja keeps what a template imports, so the template goes too."""
    page.template.cache_clear()
    page.template("datasheet.html").environment.globals["vega"] = str
    yield
    page.template.cache_clear()


@fuzz
@given(st.sampled_from(list(places(RESULTS))[1:]), st.sampled_from(ODD))
def test_damaged_results_are_reported_or_refused(tmp_path, without_vega, place, value):
    parent = content = copy.deepcopy(RESULTS)
    for key in place[:-1]:
        parent = parent[key]
    if value is ...:
        del parent[place[-1]]
    else:
        parent[place[-1]] = value
    (tmp_path / "results.json").write_text(json.dumps(content))
    try:
        found = files.read_results(tmp_path)
    except UsageError:
        return
    files.write_reports(found, tmp_path)
    index.render(index.rows_of(found, "a"), {}, {})
    terminal.print_summary(found, Console(file=(shown := io.StringIO())))
    tables = [latex.render(found), documents.tables_markdown(found)]
    assert not re.search("[\x1b\ud800]", "".join([shown.getvalue(), spreadsheet.render(found), *tables]))
