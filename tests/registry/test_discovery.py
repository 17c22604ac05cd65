import sys

from snellen.registry import discovery
from snellen.registry.catalogue import catalogue
from snellen.workflows.inspection import installed


def offering(*names, extra=""):
    entries = ", ".join(f"snellen.Algorithm(name={n!r}, kind='detector', target='x:Y'{extra})" for n in names)
    return f"import snellen\nprint('hello')\n@snellen.hookimpl\ndef snellen_algorithms():\n    return [{entries}]\n"


def test_a_plugin_is_found_without_being_imported_here(install):
    install("acme", offering("acme-corners"))
    assert "acme-corners" in catalogue().lookup() and "acme" not in sys.modules


def test_a_shared_name_is_kept_twice_and_a_built_in_keeps_its_own(install):
    install("first", offering("harris", "same"))
    install("second", offering("same"))
    known = catalogue().lookup()
    assert known["harris"].target.startswith("snellen_plugins") and "same" not in known
    assert {"first/harris", "first/same", "second/same"} <= known.keys()


def test_each_broken_plugin_is_listed_with_its_cause(install):
    causes = {
        "raises": ("raise KeyError('boom')", "boom"),
        "exits": ("import os; os._exit(4)", "status 4"),
        "segfaults": ("import ctypes; ctypes.string_at(0)", "signal 11"),
        "misspells": (offering("a").replace("algorithms", "algoritms"), "Did you mean snellen_algorithms"),
        "future": (offering("b") + "snellen_api_version = 99", "API 99"),
        "repeats": (offering("c", "c"), "repeats the name"),
    }
    for name, (source, _) in causes.items():
        install(name, source)
    install("lacks", offering("d", extra=", requires=['no_such_module'], install='some-package'"))
    rows = {row["name"]: row for row in installed()}
    for name, (_, cause) in causes.items():
        assert rows[name]["status"] == "broken" and cause in rows[name]["problem"]
    assert "pip install some-package" in rows["d"]["problem"] and rows["harris"]["status"] == "ready"


def test_an_answer_is_kept_until_a_reinstall_but_never_for_an_editable_one(install, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def names():
        plugin = next(plugin for plugin in discovery.discover() if plugin.distribution == "acme")
        return [entry["name"] for entry in plugin.entries["snellen_algorithms"]]

    info = install("acme", offering("a"))
    (info / "RECORD").write_text("acme.py,sha256=1,1\n")
    assert names() == ["a"]
    install("acme", offering("bb"))
    assert names() == ["a"]
    (info / "RECORD").write_text("acme.py,sha256=2,1\n")
    assert names() == ["bb"]
    (info / "direct_url.json").write_text('{"dir_info": {"editable": true}}')
    install("acme", offering("ccc"))
    assert names() == ["ccc"]
