import ast
import os
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = "amasker_vehicle"

# A part may import those in the rows below its own.
LAYERS = [
    {"cli"},
    {"service"},
    {"simulation"},
    {"calibration"},
    {"audio", "vehicle", "control"},
    {"engine"},
    {"separation"},
    {"calibration.model"},
    {"hearing"},
    {"dsp", "layout"},
    {"errors", "files", "jit", "job", "resources", "sound_files"},
    {"compiling"},
]
# The same inside the engine. So its five folders of stages meet only in the state.
ENGINE_LAYERS = [
    {"engine"},
    {"capture", "talkers", "plan", "render", "monitor"},
    {"stage", "snapshot", "status"},
    {"state", "cabin_model", "verdict"},
    {"audience", "report"},
    {"controls", "reasons", "margins", "timing"},
]
DEPTHS = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
HEAVY = {"numpy", "scipy", "numba", "onnxruntime", "pyroomacoustics", "cantools"}


def imports():
    """(importing module, imported name) for every import in the package, those inside functions too."""
    for path in (ROOT / PACKAGE).glob("*/**/*.py"):
        package = ".".join(path.parent.relative_to(ROOT).parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                source = ""
                if isinstance(node, ast.ImportFrom):
                    source = resolve_name("." * node.level + (node.module or ""), package) + "."
                yield from ((f"{package}.{path.stem}", source + alias.name) for alias in node.names)


def part_of(module):
    words = module.split(".")[1:]
    return ".".join(words[:2]) if ".".join(words[:2]) in DEPTHS else words[0]


def test_imports_point_one_way():
    inner = [(module, name) for module, name in imports() if name.startswith(f"{PACKAGE}.")]
    assert inner
    upward = [
        f"{module} imports {name}"
        for module, name in inner
        if part_of(module) != part_of(name) and DEPTHS[part_of(module)] >= DEPTHS[part_of(name)]
    ]
    assert not upward, "\n".join(upward)


def test_imports_point_one_way_inside_the_engine():
    depths = {part: depth for depth, parts in enumerate(ENGINE_LAYERS) for part in parts}
    inner = [pair for pair in imports() if all(name.startswith(f"{PACKAGE}.engine.") for name in pair)]
    parts = {(module.split(".")[2], name.split(".")[2]) for module, name in inner}
    assert ("engine", "render") in parts
    assert {(one, other) for one, other in parts if one != other and depths[one] >= depths[other]} == set()


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and those for type checkers count too."""
    needs = {module: set() for module, _ in imports()}
    for module, name in imports():
        needs[module].add(name if name in needs else name.rpartition(".")[0])
    assert f"{PACKAGE}.layout.model" in needs[f"{PACKAGE}.layout.load"]
    TopologicalSorter(needs).prepare()  # its CycleError names the modules


def test_the_package_needs_no_training_library():
    assert [module for module, name in imports() if name.split(".")[0] in ("torch", "onnx")] == []


@pytest.mark.parametrize(
    "words", ["status --socket absent.sock", "privacy driver on --socket absent.sock", "check sedan"]
)
def test_quick_commands_import_no_numerical_library(cli, tmp_path, words):
    result = cli(*words.split(), cwd=tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert result.returncode == (0 if words.startswith("check") else 1)
    lines = [line for line in result.stderr.splitlines() if line.startswith("import time:")]
    imported = {line.rpartition("|")[2].strip().split(".")[0] for line in lines}
    assert PACKAGE in imported
    assert imported & HEAVY == set()
