"""Makes every picture in docs/pictures. It needs Chromium and OpenCV.

    python tests/support/manual_pictures.py [--runs FOLDER] [PICTURE...]

A screenshot is of a command that the guide shows, run on the files of manual_data.py. With --runs, finished runs
stay in that folder, and the next call only rebuilds their reports and retakes the screenshots.
"""

import argparse
import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import browser
import manual_data
import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont
import PIL.ImageOps

from snellen import data
from snellen.data.perturbations import BUILT_IN
from snellen.data.synthetic import depth_figures, generated_classes, layered_scenes, shape_scenes
from snellen.data.synthetic.tiles import TileCamera
from snellen.kinds.gauge.parts import Part, Presentation

DOCS = Path(__file__).parents[2] / "docs"
JOBS = "choose", "qualify", "benchmark", "audit", "guard", "publish"
GUIDE = "".join((DOCS / f"{job}.md").read_text(encoding="utf-8") for job in JOBS)
# Each screenshot's runs, by their --out in the guide. The last is shown.
RUNS = {
    "datasheet": ["snellen-results/corner-fit"],
    "choose": ["choice"],
    "qualify": ["gauge"],
    "benchmark": ["paper"],
    "audit": ["table"],
    "audit-boxes": ["boxes"],
    "guard": ["baseline", "gate"],
    "publish": ["sheet"],
}
# Where the first screen ends: at a datasheet's list of studies, or at the charts of a comparison or a gate.
_BOTTOM = """() => {
  const first = document.querySelector("main article"), screen = first.querySelector(".first-screen");
  const next = screen?.querySelector("nav:not(.names)") ?? screen?.nextElementSibling;
  return (next ?? first.querySelector("figure")).getBoundingClientRect().top;
}"""
_GAP, _CAPTION = 10, 26  # px


def run(folder, words):
    environment = os.environ | {"PYTHONPATH": str(folder / "acme-corners" / "src")}
    done = subprocess.run([sys.executable, "-m", "snellen", *words], cwd=folder, env=environment, check=False)
    if done.returncode not in (0, 1):  # the gate is meant to fail
        sys.exit(f"This failed: snellen {shlex.join(words)}")


def command_for(out):
    if out.startswith("snellen-results/"):  # the README's
        return ["characterise", Path(out).name]
    found = re.search(rf"^snellen (.* --out {out}/.*)$", GUIDE.replace("\\\n", " "), re.MULTILINE)
    return shlex.split(found[1])


def lay_out(folder):
    """The reader's files, and a new plugin that is found on the path without being installed."""
    manual_data.write(folder)
    for code, file in re.findall(r"```python\n(# (\w+\.py)\n.*?)```", GUIDE, re.DOTALL):
        (folder / file).write_text(code, encoding="utf-8")
    run(folder, ["new", "acme-corners", "--kind", "detector"])
    algorithm = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)[-1]  # publish.md's
    (folder / "acme-corners/src/acme_corners/algorithm.py").write_text(algorithm, encoding="utf-8")
    (record := folder / "acme-corners" / "src" / "acme_corners-0.1.0.dist-info").mkdir()
    (record / "METADATA").write_text("Name: acme-corners\nVersion: 0.1.0\n")
    (record / "entry_points.txt").write_text("[snellen]\nacme_corners = acme_corners.plugin\n")


def screenshot(name, folder):
    if not (folder / "acme-corners").exists():
        lay_out(folder)
    for out in RUNS[name]:
        finished = (folder / out / "results.json").exists()
        run(folder, ["report", out] if finished else [*command_for(out), "--jobs", "1"])
    report, window = folder / out / "report.html", browser.DESK | {"height": 1000}
    with browser.chromium() as chromium, browser.opened(chromium, report, viewport=window) as page:
        page.wait_for_timeout(3000)  # charts are drawn as they come into view
        height = min(page.evaluate(_BOTTOM), window["height"])
        shot = page.screenshot(clip={"x": 40, "y": 0, "width": window["width"] - 80, "height": height})
    picture = PIL.Image.open(io.BytesIO(shot)).convert("RGB")
    inked = PIL.ImageOps.invert(picture).getbbox()[3]
    picture = picture.crop((0, 0, picture.width, min(inked + _GAP, picture.height)))
    return picture.quantize(256, PIL.Image.Quantize.MAXCOVERAGE, dither=PIL.Image.Dither.NONE)


def sheet(tiles, size, columns=4):
    """Grey pictures in rows, each above its caption."""
    step = np.add(size, [_GAP, _GAP + _CAPTION])
    whole = PIL.Image.new("L", tuple(step * [columns, -(-len(tiles) // columns)] + [_GAP, 0]), 255)
    pen, font = PIL.ImageDraw.Draw(whole), PIL.ImageFont.load_default(15)
    for number, (caption, pixels) in enumerate(tiles.items()):
        x, y = (step * [number % columns, number // columns] + _GAP).tolist()
        tile = PIL.Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8))
        whole.paste(PIL.ImageOps.fit(tile, size, PIL.Image.Resampling.LANCZOS), (x, y))
        pen.text((x, y + size[1] + 4), caption, 0, font)
    return whole


def classes(kind):
    made = generated_classes.generated(kind, 4, 3)
    members = [made.load(index).pixels for index in range(12)]
    return np.block([members[row::3] for row in range(3)])


def scenes():
    rng = np.random.default_rng(1)
    features = ("corner", "junction", "blob", "edge")
    tiles = {f"{name.title()}s": data.feature_scene(name, rng).image.pixels[:208, :272] for name in features}
    board = data.TargetView.draw(data.flat_target("chessboard 9x6"), data.draw_lens(rng), rng, 0.5)
    tiles["A target"] = board.render(data.Optics(blur=1), rng, 0.1).pixels
    first, second, _ = layered_scenes.posed_scene(rng, 0.3)
    tiles |= {"A scene in depth": first.pixels, "Its second view": second.pixels}
    tiles["Objects to box"] = shape_scenes.draw_shapes(
        *shape_scenes.place_shapes(rng, 8), rng, 255, 0.2
    ).pixels
    tiles |= {"Classes of shapes": classes("shapes"), "Classes of textures": classes("textures")}
    part = Part.draw(Presentation("disc-diameter"), rng)
    tiles["A part to measure"] = part.lit(
        part.cover(TileCamera(288, data.Optics(blur=1))), "bright", 255
    ).pixels
    depth = depth_figures.figure(rng, 3.0).depth
    tiles["A depth image"] = np.where(depth > 0, np.interp(depth, (2.6, 3.4), (255, 80)), 0)
    return sheet(tiles, (240, 180))


def perturbations():
    rng, original = np.random.default_rng(0), data.photographs().load("chelsea.png").grey()
    tiles = {"Unchanged": original.pixels[84:216, 146:334]}
    for name, entry in BUILT_IN.items():
        level = entry.levels[{"contrast": 1, "rotation": 1, "scale": 1, "brightness": 1}.get(name, -1)]
        amount = f"{np.degrees(level):.0f}°" if entry.unit == "rad" else f"{level:g}"
        caption = f"{name}: {amount} {entry.unit if entry.unit in ('px', 'photons') else ''}"
        tiles[caption] = data.perturb(original, name, level, rng).image.pixels[84:216, 146:334]
    return PIL.ImageOps.posterize(sheet(tiles, (188, 132)), 6)  # which shrinks the file


def main():
    sheets = {"scenes": scenes, "perturbations": perturbations}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pictures", nargs="*", default=[*RUNS, *sheets], help="%(default)s")
    parser.add_argument("--runs", type=Path, help="where to keep the runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := (given.runs or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        for name in given.pictures:
            picture = sheets[name]() if name in sheets else screenshot(name, folder)
            picture.save(DOCS / "pictures" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
