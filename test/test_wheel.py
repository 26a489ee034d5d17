"""A wheel of this checkout, installed away from it. .ci/install-check tries whole environments."""

import os
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT

SHIPPED = ("config", "launch", "models")


def files_in(root, *folders):
    return {
        file.relative_to(root): file.read_bytes()
        for folder in folders
        for file in (root / folder).rglob("*")
        if file.is_file() and file.suffix != ".pyc" and not file.name.startswith(".")
    }


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    for folder in (*SHIPPED, "resource", "stable_motion"):  # a build litters its source
        shutil.copytree(ROOT / folder, source / folder)
    for file in ("package.xml", "pyproject.toml", "setup.cfg", "setup.py"):
        shutil.copy(ROOT / file, source)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-compile"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", target, source]
    subprocess.run(pip, check=True)
    return target


def test_the_wheel_holds_every_module_and_shipped_file(installed):
    assert files_in(installed, "stable_motion").keys() == files_in(ROOT, "stable_motion").keys()
    assert files_in(installed / "share/stable_motion", *SHIPPED) == files_in(ROOT, *SHIPPED)


def test_an_installed_package_finds_its_own_models(installed, tmp_path):
    script = "from stable_motion.files import find; print(find('g1_pour', '', 'models', '.onnx'))"
    environment = os.environ | {"PYTHONPATH": str(installed)}
    found = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True
    )
    assert found.strip() == str(installed.resolve() / "share/stable_motion/models/g1_pour.onnx")
