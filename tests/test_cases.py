"""Scripts whose every `--expect` must be met, run as a user runs them."""

import shutil
import subprocess

import pytest

from support.paths import CASES, EXAMPLES, MAUDLIN

SCRIPTS = sorted([*CASES.rglob("*.maudlin"), *EXAMPLES.glob("*.maudlin")])
SCRIPTS.append(CASES / "faults" / "loading" / "current-module.maude")


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_script_meets_its_expectations(script, tmp_path):
    if script.parent == EXAMPLES:  # An example may write files beside itself.
        script = shutil.copytree(EXAMPLES, tmp_path / "examples") / script.name
    run = subprocess.run([MAUDLIN, "run", script], capture_output=True, text=True, cwd=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
