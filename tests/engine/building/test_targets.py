import sys

import pytest

from snellen.engine.building.targets import import_source


@pytest.mark.parametrize(("package", "helper"), [("team_one", ".util"), ("team_two", "team_two.util")])
def test_a_file_may_import_the_rest_of_its_package(tmp_path, monkeypatch, package, helper):
    monkeypatch.setattr(sys, "path", [*sys.path])
    folder = tmp_path / "src" / package
    folder.mkdir(parents=True)
    (folder / "__init__.py").touch()
    (folder / "util.py").write_text("SIZE = 7")
    (folder / f"{package}_gauge.py").write_text(f"from {helper} import SIZE")
    assert import_source(str(folder / f"{package}_gauge.py")).SIZE == 7
