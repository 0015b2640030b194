import re
from pathlib import Path


def test_the_documented_example_runs_and_reaches_privacy(capsys):
    page = (Path(__file__).parents[2] / "docs" / "head-unit.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    assert capsys.readouterr().out == "private\n"
