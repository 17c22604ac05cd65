import json

import pytest

import snellen
from snellen.data.layouts.boxes.truth import BoxTruth


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return path

    return save


@pytest.fixture
def opened():
    return lambda path, **settings: BoxTruth().open(snellen.DataRequest(path, snellen.Settings(**settings)))
