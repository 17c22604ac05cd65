import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import snellen
from snellen_contrib.command.adapters import CommandDetector, CommandMatcher

IMAGE = np.zeros((30, 50), np.uint8)
IMAGE[7, 41] = 200


def python(code, *arguments):
    return [sys.executable, "-S", "-c", f"import sys\n{code}", *arguments]


@pytest.mark.skipif(not shutil.which("g++"), reason="there is no C++ compiler")
def test_the_documented_cpp_program_takes_part(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "command.md").read_text(encoding="utf-8")
    (tmp_path / "brightest.cpp").write_text(re.search(r"```cpp\n(.*?)```", manual, re.DOTALL)[1])
    subprocess.run(["g++", "brightest.cpp", "-o", "bright est"], cwd=tmp_path, check=True)
    found = snellen.load(f'command,run=["{tmp_path}/bright est"],format=pnm').detect(IMAGE)
    assert found.xy.tolist() == [[41, 7]] and found.score.tolist() == [200]


@pytest.mark.parametrize("format", ["png", "pnm"])
def test_sixteen_bits_reach_the_program(format, tmp_path):
    copy = python("import shutil; shutil.copy(*sys.argv[1:])", "{image}", tmp_path / "seen")
    assert not len(CommandDetector(copy, format=format, depth=16).detect(np.full((3, 4), 0.5001, np.float32)))
    assert (np.array(PIL.Image.open(tmp_path / "seen")) == 32774).all()


def test_optional_columns_come_from_a_named_file():
    table = "Y,X,var_x,var_y,cov_xy,scale\n2,1.5,4,9,1,3\n"
    found = CommandDetector(
        python(f"print('hi'); open(sys.argv[1], 'w').write({table!r})", "{output}")
    ).detect(IMAGE)
    assert found.xy.tolist() == [[1.5, 2]] and found.covariance.tolist() == [[[4, 1], [1, 9]]]
    assert found.scale.tolist() == [3]


def test_a_persistent_matcher_starts_once_and_gets_both_paths():
    code = "for n, line in enumerate(sys.stdin): print(f'x_a,y_a,x_b,y_b\\n{n},0,{line.count(chr(9))},0\\n', flush=True)"
    matcher = CommandMatcher(python(code), persistent=True)
    answers = [matcher.match(IMAGE, IMAGE) for _ in range(2)]
    assert [(m.xy_a[0, 0], m.xy_b[0, 0]) for m in answers] == [(0, 1), (1, 1)]


def test_no_shell_reads_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert not len(CommandDetector("true ; touch made $(touch made)").detect(IMAGE))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("code", "error", "words"),
    [
        ("sys.exit('no licence')", RuntimeError, "status 1. no licence"),
        ("print('usage: detect FILE')", snellen.ContractError, "needs a header row"),
        ("print('1,2')", snellen.ContractError, "needs a header row"),
        ("print('row,column\\n1,2')", snellen.ContractError, "no column 'x'"),
        ("print('x,y\\n1,oops')", snellen.ContractError, "line 2"),
    ],
)
def test_a_bad_answer_is_the_programs_failure(code, error, words):
    with pytest.raises(error, match=words):
        CommandDetector(python(code)).detect(IMAGE)


def test_a_header_alone_finds_nothing_and_a_dead_server_is_reported():
    assert not len(CommandDetector(python("print('x,y')")).detect(IMAGE))
    with pytest.raises(RuntimeError, match="status 3 before the empty line"):
        CommandDetector(python("sys.exit(3)"), persistent=True).detect(IMAGE)


@pytest.mark.parametrize("run", ["no-such-program", "true {a} {b}", ""])
def test_a_wrong_command_is_refused_before_any_image(run):
    with pytest.raises(snellen.UsageError):
        CommandDetector(run)
