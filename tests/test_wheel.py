import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_installed_wheel_runs_the_example(tmp_path):
    """Its dependencies are this environment's, so that nothing is downloaded."""
    site, elsewhere = tmp_path / "site", tmp_path / "elsewhere"
    elsewhere.mkdir()

    def python(*arguments, cwd=elsewhere):
        command = [sys.executable, *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    python("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size < 40e6
    python("-m", "pip", "install", "--no-index", "--no-deps", "--target", site, wheel)
    where = python("-c", "from eventmine_dsl.resources import *; print(TASKS); print(PARSER)")
    assert [Path(line).is_relative_to(site) for line in where.splitlines()] == [True, True]
    assert "TOTAL (primary)" in python(site / "bin" / "emdsl", "run", "example", "-o", "out")
    assert (elsewhere / "out" / "model.emdsl").is_file()
