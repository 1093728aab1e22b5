import shutil
from pathlib import Path

import pytest
from PIL import Image


@pytest.fixture
def study(tmp_path):
    """A workspace whose report holds all that is awkward. `write` replaces the report."""

    class Study:
        root = tmp_path / "study"
        report = root / "report/report.md"

        def write(self, text):
            self.report.write_text(text)
            return self.root

    (Study.root / "report/images").mkdir(parents=True)
    (Study.root / "outputs").mkdir()
    (Study.root / "outputs/fit.json").write_text('{"slope": 0.88412, "intercept": 12.5}')
    Image.effect_noise((300, 200), 60).save(Study.root / "report/images/plot.png")
    shutil.copy(Path(__file__).with_name("awkward.md"), Study.report)
    return Study()


@pytest.fixture
def latexmk():
    if not shutil.which("latexmk"):
        pytest.skip("needs latexmk")
