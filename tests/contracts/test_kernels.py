import os
import subprocess
import sys
import tempfile

import pytest
from numba.core.caching import IndexDataCacheFile

from snellen.contracts import cache, imports, kernels


def test_a_kernel_follows_a_constant_in_another_file_and_no_unrelated_edit(tmp_path):
    (tmp_path / "lens").mkdir()
    for name, text in {
        "__init__": "",
        "units": "GAIN = 3",
        "middle": "from .units import (\n    GAIN,  # (counts)\n)",
        "loops": "import snellen\nfrom lens.middle import GAIN\n@snellen.kernel\ndef f(x): return GAIN * x",
    }.items():
        (tmp_path / f"lens/{name}.py").write_text(text)

    def answer():
        code = "from lens.loops import f; print(f(2), len(f.stats.cache_hits))"
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "compiled")}
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, env=variables).split()

    assert answer() == [b"6", b"0"]
    (tmp_path / "lens/report.py").write_text("TITLE = 1")
    assert answer() == [b"6", b"1"]
    (tmp_path / "lens/units.py").write_text("GAIN = 7")
    assert answer() == [b"14", b"0"]
    assert len(list(tmp_path.glob("compiled/**/*.nbi"))) == 2 and not list(tmp_path.glob("lens/**/*.nbi"))


def twice(x):
    return 2 * x


def test_two_processes_that_save_different_signatures_at_once_keep_their_own_code(tmp_path, monkeypatch):
    monkeypatch.setattr(kernels, "_folder_of", lambda function: tmp_path)
    late, save = [], IndexDataCacheFile._save_data
    with monkeypatch.context() as race:  # each finds no index, and the first is the last to write its code
        race.setattr(IndexDataCacheFile, "_load_index", lambda self: {})
        race.setattr(IndexDataCacheFile, "_save_data", lambda *arguments: late.append(arguments))
        assert (kernels.kernel(twice)(1), kernels.kernel(twice)(0.25)) == (2, 0.5)
    for arguments in reversed(late):
        save(*arguments)
    again = kernels.kernel(twice)
    assert (again(0.25), again(1), len(again.stats.cache_hits)) == (0.5, 2, 2)


def test_the_key_crosses_our_packages_but_reaches_no_workflow(monkeypatch):
    seen, read = set(), imports._read
    monkeypatch.setattr(imports, "_read", lambda file: seen.add(file) or read(file))
    module = "snellen_plugins._kernels.pixel_sums"
    imports.reach_digest(module, imports._file(module))
    assert imports._file("snellen.stats.propagation.separable") in seen
    assert {file.parent.name for file in seen}.isdisjoint({"workflows", "cli", "report", "studies"})


def test_only_our_old_and_surplus_folders_are_removed(tmp_path):
    for name in ("theirs", f"old-{0:024x}", *(f"busy-{n:024x}" for n in range(11))):
        (tmp_path / name).mkdir()
        if not name.startswith("busy"):
            os.utime(tmp_path / name, (0, 0))
    kernels._prune(tmp_path)
    assert sorted(path.name[:4] for path in tmp_path.iterdir()) == ["busy"] * 8 + ["thei"]


@pytest.mark.skipif(sys.platform == "win32", reason="owners and modes")
def test_without_a_home_the_cache_is_private_or_absent(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.devnull)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = cache.cache_folder()
    assert folder.parent == tmp_path and folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o777)
    assert cache.cache_folder() is None
    folder.rmdir()
    folder.symlink_to(tmp_path)
    assert cache.cache_folder() is None
