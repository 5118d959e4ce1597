"""The installed program, away from the checkout."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_a_wheel_carries_its_configs_and_runs_elsewhere(tmp_path):
    def run(*command, **environment):
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
    run(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--target",
        "site",
        *tmp_path.glob("dist/*.whl"),
    )
    installed = {"PYTHONPATH": str(tmp_path / "site")}
    folder = run(sys.executable, "-c", "from hwad.settings import CONFIG_FOLDER; print(CONFIG_FOLDER)", **installed)
    assert Path(folder.strip()) == tmp_path / "site" / "hwad" / "conf"
    output = run(
        sys.executable, "site/bin/hwad", "-m", "dataset=darwin_synthetic", "model=gnb", "seed=1..2", **installed
    )
    assert "synthetic data" in output
    assert len(list(tmp_path.glob("multirun/*/*/report.html"))) == 1
