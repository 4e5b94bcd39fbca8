import os
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

import eventmine_dsl
from eventmine_dsl.cli import app

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora, conformance cases and sample inputs."""
    folder = os.environ.get("EMDSL_DATA")
    if not folder:
        pytest.skip("set EMDSL_DATA to test on the real corpora")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def example_model():
    """The bundled example task, trained on its own corpus."""
    return eventmine_dsl.train("example")


@pytest.fixture(scope="session")
def example_model_file(example_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "example.emdsl"
    eventmine_dsl.save_model(example_model, path)
    return path


@pytest.fixture(scope="session")
def emdsl():
    """Runs a command in this process, and checks its exit status. A traceback fails the test."""

    def call(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return call
