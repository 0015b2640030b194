"""Reading and writing scenario files."""

from pathlib import Path

import tomlkit

from ..user_files import load_tables
from .model import Scenario


def load_scenario(path: Path) -> Scenario:
    scenario = load_tables(Scenario, path, "a scenario")
    return scenario if scenario.name else scenario.model_copy(update={"name": path.stem})


def scenario_text(scenario: Scenario) -> str:
    """With the keys that were given, and paths that start from the working folder."""
    tables = scenario.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    return tomlkit.dumps({key: value for key, value in tables.items() if value != []})
