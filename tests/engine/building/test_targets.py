import sys

import pytest

from snellen.contracts.errors import UsageError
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


@pytest.mark.parametrize("source", ["{}.gauge", "{}/gauge.py"])
@pytest.mark.parametrize("installed_size", [6, 7])
def test_an_older_installed_copy_is_not_measured_for_the_checkout(
    tmp_path, monkeypatch, source, installed_size
):
    package = f"twice_{installed_size}_{len(source)}"
    for place, size in ("site", installed_size), ("checkout", 7):
        (folder := tmp_path / place / package).mkdir(parents=True)
        (folder / "__init__.py").touch()
        (folder / "util.py").write_text(f"SIZE = {size}")
        (folder / "gauge.py").write_text(f"from {package}.util import SIZE")
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.chdir(tmp_path / "checkout")
    if installed_size == 7:
        assert import_source(source.format(package)).SIZE == 7
    else:
        with pytest.raises(UsageError, match=r"differs from the copy.*util\.py"):
            import_source(source.format(package))
