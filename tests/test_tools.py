"""The tools are too slow to run here, but must not fall behind the package unnoticed."""

import ast
import importlib
from pathlib import Path

from tools.benchmarks.speed.stages import STAGES

ROOT = Path(__file__).resolve().parents[1]
FILES = sorted((ROOT / "tools").rglob("*.py"))
ONLY_FOR_TRAINING = {"torch", "onnx", "huggingface_hub", "piper"}


def test_every_tool_imports():
    missing = set()
    for path in FILES:
        try:
            importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
        except ModuleNotFoundError as error:
            missing.add(error.name)
    assert missing <= ONLY_FOR_TRAINING


def test_all_that_a_tool_takes_from_the_package_is_there():
    """This reaches the tools that need PyTorch, and imports inside functions."""
    statements = {
        ast.unparse(node)
        for path in FILES
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("amasker_vehicle")
    }
    assert statements
    exec("\n".join(statements), {})


def test_the_speed_benchmark_shares_time_out_to_files_that_exist():
    package = ROOT / "amasker_vehicle"
    files = [path.relative_to(package).as_posix() for path in package.rglob("*.py")]
    starts = [start for stage in STAGES.values() for start in stage]
    assert [start for start in starts if not any(file.startswith(start) for file in files)] == []
