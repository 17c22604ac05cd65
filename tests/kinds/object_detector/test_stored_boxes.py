"""Stored results against truth on disk."""

import attrs
import numpy as np
import PIL.Image
import pytest
from generated_boxes import Model, World, as_coco, as_results, by_pycocotools
from harness import one, run_study

import snellen
from snellen.stats.boxes.formats import corners
from snellen.workflows.compare.contests import Contest

WORLD, IMAGES = World(4, crowds=0), 30
OBJECTS = WORLD.objects(np.random.default_rng(0), IMAGES)
OBJECTS = OBJECTS._replace(xywh=OBJECTS.xywh.round(), area=OBJECTS.xywh[:, 2:].round().prod(axis=1))
FOUND = Model().answers(np.random.default_rng(1), WORLD, OBJECTS, IMAGES)


def accuracy(results, truth, more="", **options):
    return run_study(f"stored-boxes,results={results}{more}", "accuracy", data=truth, options=options)


def twelve(*arguments, **options):
    return [
        row.value
        for row in accuracy(*arguments, **options).measurements
        if row.metric not in ("ap", "map_present")
    ]


@pytest.fixture
def truth(saved, opened):
    return opened(saved("truth.json", as_coco(WORLD, OBJECTS, IMAGES)))


@pytest.fixture
def expected(saved, truth):
    return pytest.approx(twelve(saved("plain.json", as_results(FOUND)), truth), abs=1e-9)


def test_the_known_answer(public_data, opened):
    folder = public_data / "boxes" / "coco-known-answer"
    known = [0.504581, 0.696973, 0.572982, 0.585626, 0.5194, 0.501398]
    known += [0.386813, 0.59368, 0.595353, 0.639811, 0.566421, 0.564291]
    assert twelve(next(folder.glob("*results.json")), opened(folder)) == pytest.approx(known, abs=5e-7)


@pytest.mark.parametrize("seed", range(4))
def test_it_equals_pycocotools_with_crowds_ties_empty_images_and_ids_of_0(seed, saved, opened):
    pytest.importorskip("pycocotools")
    rng, world = np.random.default_rng(seed), World(3, kinds=1.5, herd=4, crowds=0.15)
    objects = world.objects(rng, 20)
    objects = objects._replace(xywh=(objects.xywh / 32).round() * 16 + (0, 0, 16, 16))  # overlaps tie too
    found = Model(digits=1, jitter=0.15, false=(5, 200)[seed % 2]).answers(rng, world, objects, 20)
    found = found._replace(xywh=(found.xywh / 8).round() * 8).take(rng.permutation(len(found.image)))
    content = as_coco(world, objects, 24)
    content["images"].reverse()
    files = saved("truth.json", content), saved("found.json", as_results(found))
    assert twelve(files[1], opened(files[0])) == pytest.approx(by_pycocotools(*files), abs=1e-12)


def test_the_three_forms_of_public_truth_agree(public_data, opened):
    folder = public_data / "boxes" / "voc-100"
    forms = ("coco_format_v1", "yolo_format", "pascalvoc_format")
    first, *others = (
        twelve(folder / "dets/coco_format/coco_dets.json", opened(folder / "gts" / form, group_by=".*"))
        for form in forms
    )
    assert others == [pytest.approx(first, abs=1e-9)] * 2


def test_yolo_and_voc_give_what_coco_does(saved, opened, expected, tmp_path):
    named = saved("named.json", as_coco(WORLD, OBJECTS, IMAGES, 7) | {"annotations": as_results(FOUND, 7)})
    saved("yolo/data.yaml", "names: [class 0, class 1, class 2, class 3]")
    saved("yolo/labels/train/other.txt", "0 0.5 0.5 0.1 0.1")
    (tmp_path / "yolo/images/val").mkdir(parents=True)
    for image in range(IMAGES):
        own = OBJECTS.take(OBJECTS.image == image)
        PIL.Image.new("L", (640, 480), image).save(tmp_path / f"yolo/images/val/{image}.png")
        fractions = np.hstack([own.xywh[:, :2] + own.xywh[:, 2:] / 2, own.xywh[:, 2:]]) / (640, 480, 640, 480)
        lines = [
            "{} {:.6f} {:.6f} {:.6f} {:.6f}".format(k, *box)
            for k, box in zip(own.label, fractions, strict=True)
        ]
        saved(f"yolo/labels/val/{image}.txt", "\ufeff" + "\r\n".join(lines))
        entry = "<object><name>class {}</name><bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"  # noqa: E501
        entries = [entry.format(k, *box) for k, box in zip(own.label, corners(own.xywh), strict=True)]
        saved(f"voc/{image}.xml", f"<annotation>{''.join(entries)}</annotation>")
    assert twelve(named, opened(tmp_path / "yolo/data.yaml")) == expected
    assert twelve(named, opened(tmp_path / "voc")) == expected


@pytest.mark.parametrize("form", ["xyxy", "xywh", "cxcywhn"])
def test_a_text_file_s_format_is_told_from_its_content(form, saved, truth, expected, tmp_path):
    centred = np.hstack([FOUND.xywh[:, :2] + FOUND.xywh[:, 2:] / 2, FOUND.xywh[:, 2:]]) / (640, 480, 640, 480)
    columns = {"xyxy": [FOUND.score, corners(FOUND.xywh)], "xywh": [FOUND.score, FOUND.xywh]}
    table = np.column_stack([FOUND.label, *columns.get(form, [centred, FOUND.score])])
    (tmp_path / "text").mkdir()
    for image in np.unique(FOUND.image):
        np.savetxt(tmp_path / f"text/{image}.txt", table[FOUND.image == image])
    assert twelve(tmp_path / "text", truth) == expected


@pytest.mark.parametrize(
    ("changes", "refusal", "more", "options"),
    [
        ({"xywh": corners(FOUND.xywh)}, "format=xyxy", ",format=xyxy", {}),
        (
            {"label": FOUND.label + 1},
            "label 1 lies on 'class 0'",
            "",
            {"rename": "1:class 0,2:class 1,3:class 2,4:class 3"},
        ),
        ({"label": FOUND.label + 1}, "use --set rename=from-1", "", {"rename": "from-1"}),
        ({"label": 3 - FOUND.label}, "label 3 lies on 'class 0'", ",names={}", {}),
    ],
)
def test_what_disagrees_is_refused_and_the_advice_mends_it(
    changes, refusal, more, options, saved, truth, expected
):
    results = saved("changed.json", as_results(FOUND._replace(**changes)))
    with pytest.raises(snellen.UsageError, match=refusal):
        accuracy(results, truth)
    names = saved("reversed.names", "class 3\nclass 2\nClass_1\nclass 0\n")
    assert twelve(results, truth, more.format(names), **options) == expected


def test_numbers_that_are_only_partly_renamed_are_refused(saved, truth):
    results = saved("shifted.json", as_results(FOUND._replace(label=FOUND.label + 1)))
    with pytest.raises(snellen.UsageError, match="do not agree"):
        accuracy(results, truth, rename="1:class 0,2:class 1,3:class 2")
    fewer = FOUND.take(FOUND.label < 3)
    with pytest.raises(snellen.UsageError, match="rename=from-1"):
        accuracy(
            saved("fewer.json", as_results(fewer._replace(label=fewer.label + 1))), truth, rename="from-0"
        )


def test_names_match_in_either_form_of_an_accent(saved, opened):
    def content(name, **more):
        entry = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]} | more
        photos, classes = [{"id": 1, "file_name": f"{name}.jpg"}], [{"id": 1, "name": name}]
        return {"images": photos, "categories": classes, "annotations": [entry]}

    truth = opened(saved("t.json", content("caf\u00e9")))
    assert twelve(saved("r.json", content("cafe\u0301", score=1)), truth)[0] == 1


def test_unknown_images_are_refused(saved, truth):
    with pytest.raises(snellen.UsageError, match="has the image '30'"):
        accuracy(saved("shifted.json", as_results(FOUND._replace(image=FOUND.image + 1))), truth)


def test_images_that_are_numbered_differently_are_refused(saved, truth):
    shuffled = np.random.default_rng(0).permutation(IMAGES)[FOUND.image]
    with pytest.raises(snellen.UsageError, match="fit another one"):
        accuracy(saved("shuffled.json", as_results(FOUND._replace(image=shuffled))), truth)
    wild = FOUND._replace(xywh=np.random.default_rng(0).permutation(FOUND.xywh))
    assert twelve(saved("wild.json", as_results(wild)), truth)[0] < 0.05


def test_an_entry_s_own_names_outrank_its_ids(saved, truth, expected):
    entries = [
        own
        | {
            "image_id": 0,
            "category_id": 0,
            "file_name": f"{own['image_id']}.png",
            "category_name": f"class {own['category_id']}",
        }
        for own in as_results(FOUND)
    ]
    assert twelve(saved("named.json", entries), truth) == expected


@pytest.mark.parametrize("header", ["X_min;Y_min;X_max;Y_max", "x;y;w;h", "x;y;width;height"])
def test_a_table_gives_what_coco_s_results_do(header, saved, truth, expected):
    centred = np.hstack([FOUND.xywh[:, :2] + FOUND.xywh[:, 2:] / 2, FOUND.xywh[:, 2:]])
    boxes = {"x;y;w;h": FOUND.xywh, "x;y;width;height": centred}.get(header, corners(FOUND.xywh))
    lines = [
        f"C:\\shots\\{image}.png;class {label};" + ";".join(map(str, [score, *box])).replace(".", ",")
        for image, label, score, box in zip(FOUND.image, FOUND.label, FOUND.score, boxes, strict=True)
    ]
    text = "\n".join([f"\ufeffFilename;Class;Confidence;{header}", *lines, "3.png;;;;;;"])
    assert twelve(saved("found.csv", text), truth) == expected


def test_what_is_asked_for_gets_a_verdict(saved, truth):
    named = f"stored-boxes,results={saved('r.json', as_results(FOUND))}"
    asked = {"min_precision": 0.5, "max_error": 0.001, "min_recall": 0.3}
    verdicts = run_study(named, "operating-point", data=truth, options=asked).verdicts
    assert {own.claim: own.verdict for own in verdicts} == {
        "min_precision": "supported",
        "min_recall": "supported",
        "max_error": "inconclusive",
    }
    assert not run_study(named, "operating-point", data=truth).verdicts
    asked = {"min_recall": 0.99, "min_precision": 0.5, "max_error": 0.5}
    sheet = run_study(named, "operating-point", data=truth, options=asked)
    assert [own.verdict for own in sheet.verdicts] == ["supported", "refuted", "supported"]
    assert len(sheet.select("threshold")) == 1
    named = f"stored-boxes,results={saved('s.json', as_results(FOUND._replace(score=FOUND.score**0.1)))}"
    unclaimed = run_study(named, "honesty", data=truth)
    assert not unclaimed.verdicts and "cannot be read as probabilities" in unclaimed.sections[0].notes[0]
    assert (
        one(run_study(named, "honesty", data=truth, options={"probabilities": True}).verdicts).verdict
        == "refuted"
    )


def test_only_the_drawn_shapes_have_a_reference(saved, truth, tmp_path, monkeypatch):
    monkeypatch.delenv("SNELLEN_BESIDE", raising=False)
    settings = {"study": "accuracy", "effort": "quick", "jobs": 1}
    named = f"stored-boxes,results={saved('r.json', as_results(FOUND))}"
    snellen.characterise(named, data=tmp_path / "truth.json", out=tmp_path / "a", **settings)
    snellen.characterise("shape-finder,blur=2", out=tmp_path / "b", **settings)
    pages = [(tmp_path / name / "results.json").read_text(encoding="utf-8") for name in "ab"]
    assert "shape-finder" not in pages[0]
    assert '"shape-finder"' in pages[1]


def test_scores_in_percent_are_pointed_out(saved, truth):
    named = f"stored-boxes,results={saved('r.json', as_results(FOUND._replace(score=100 * FOUND.score)))}"
    assert one(run_study(named, "operating-point", data=truth).findings).code == "score-scale"
    assert not run_study(named, "operating-point", data=truth, options={"threshold": 50}).findings


def test_a_poor_model_is_scored_and_not_refused(saved, truth):
    muddled = FOUND._replace(label=np.random.default_rng(0).permutation(FOUND.label))
    sheet = accuracy(saved("muddled.json", as_results(muddled)), truth)
    assert one(sheet.select("map")).value < 0.25 and not sheet.findings
    nothing = one(accuracy(saved("none.json", []), truth).select("map"))
    assert nothing.value == nothing.low == 0 < nothing.high


def test_with_many_classes_absent_it_says_so_and_gives_what_it_can(saved, opened):
    truth = opened(saved("truth.json", as_coco(World(20), OBJECTS, IMAGES)))
    sheet = accuracy(saved("found.json", as_results(FOUND)), truth)
    whole, present = one(sheet.select("map")), one(sheet.select("map_present"))
    assert whole.low is None and present.low < whole.value == present.value < present.high
    assert "16 of the 20 classes" in one(sheet.findings).message


def test_a_comparison_pairs_the_scenes_and_allows_for_unequal_optimism(saved, truth):
    worse = FOUND.take(np.arange(len(FOUND.image)) % 3 > 0)
    sheets = [accuracy(saved(f"{n}.json", as_results(own)), truth) for n, own in enumerate((FOUND, worse))]
    a, b = (one(sheet.select("map")) for sheet in sheets)
    metric = sheets[0].sections[0].metrics[0]
    contest = Contest.of(a, b, metric)
    assert (
        contest.paired
        and contest.gap.mean == pytest.approx(a.value - b.value)
        and contest.gap.interval.low > 0
    )
    biased = Contest.of(attrs.evolve(a, bias=b.bias + 0.1), b, metric)
    level = Contest.of(attrs.evolve(a, bias=b.bias), b, metric)
    assert level.gap.interval.low - biased.gap.interval.low == pytest.approx(0.1)


def test_each_mistake_has_its_type_and_each_edge_its_error(saved, opened):
    boxes = [[0, 0, 100, 100], [200, 0, 100, 100], [400, 0, 100, 100]]
    content = as_coco(WORLD, OBJECTS, 1) | {
        "annotations": [{"image_id": 0, "category_id": 0, "bbox": box} for box in boxes]
    }
    found = [(0, 2, 0), (0, 5, 0), (1, 200, 0), (0, 460, 0), (1, 460, 0), (0, 0, 300), (0, 300, 300)]
    results = [{"image_id": 0, "category_id": k, "bbox": [x, y, 100, 100], "score": 0.9} for k, x, y in found]
    named, truth = f"stored-boxes,results={saved('r.json', results)}", opened(saved("t.json", content))
    sheet = run_study(named, "mistakes", data=truth)
    assert [row.value for row in sheet.select("false_boxes")] == [1, 1, 1, 1, 2]
    assert one(sheet.select("missed")).value == 2
    assert [row.value for row in sheet.select("edge_bias")] == [2, 0, 2, 0]
    figures = run_study(named, "operating-point", data=truth).measurements
    assert [row.value for row in figures] == pytest.approx([1 / 7, 1 / 3, 2 / 10, 6])


@pytest.mark.parametrize("count", [3, 12])
def test_a_class_that_is_often_taken_for_another_is_a_weakness(count, saved, truth):
    true = np.bincount(OBJECTS.label).argmax()
    rows, labels = np.flatnonzero(OBJECTS.label == true), OBJECTS.label.copy()
    labels[rows[:count]] = wrong = (true + 1) % 4
    found = type(FOUND)(image=OBJECTS.image, xywh=OBJECTS.xywh, label=labels, score=np.ones(len(labels)))
    sheet = run_study(
        f"stored-boxes,results={saved('found.json', as_results(found))}", "mistakes", data=truth
    )
    said = f"It labels 12 of the {len(rows)} objects of the class class {true} as class {wrong}."
    assert one(sheet.sections).weaknesses == [said] * (count == 12)


def test_a_quick_run_finds_the_dark_images_of_a_small_set(saved, opened, tmp_path):
    rng, rows = np.random.default_rng(0), ["image,class,score,xmin,ymin,xmax,ymax"]
    saved("yolo/data.yaml", "names: [crate]")
    (tmp_path / "yolo/images").mkdir()
    for image in range(200):
        dark = image % 10 == 0
        pixels = rng.normal(40 if dark else 150, 9, (32, 32)).clip(0, 255).astype(np.uint8)
        PIL.Image.fromarray(pixels).save(tmp_path / f"yolo/images/{image}.png")
        saved(f"yolo/labels/{image}.txt", "0 0.5 0.5 0.5 0.5")
        rows += [f"{image}.png,crate,0.9,8,8,24,24"] * (not dark)
    results = saved("found.csv", "\n".join(rows))
    sheet = run_study(f"stored-boxes,results={results}", "slices", data=opened(tmp_path / "yolo"))
    assert "The slice has 20 objects" in one(sheet.findings).message
