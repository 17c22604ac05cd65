import shlex

import pytest
from click.testing import CliRunner

from snellen import cli


@pytest.fixture
def invoke(tmp_path, monkeypatch):
    """Runs a command line in this process, in a scratch folder. An uncaught exception fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(cli.snellen, shlex.split(line), catch_exceptions=False)
