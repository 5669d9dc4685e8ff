"""maturin's build backend, with the `spvopt` program added to each wheel.

maturin builds either an extension module or a program. So the program is built first, and put among the wheel's
scripts, which installers copy to the environment's folder of programs as they are.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Optional

import maturin

Settings = Optional[Mapping[str, Any]]

# Below the `data` of pyproject.toml.
SCRIPTS = Path("target/wheel-data/scripts")
# What `cargo xtask dist` makes.
DIST_PROGRAM = Path("target/dist/spvopt.exe" if sys.platform == "win32" else "target/dist/spvopt")

get_requires_for_build_sdist = maturin.get_requires_for_build_sdist


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    stage_program(config_settings)
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    stage_program(config_settings)
    return maturin.build_editable(wheel_directory, config_settings, metadata_directory)


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Settings = None) -> str:
    clear_scripts()
    return maturin.prepare_metadata_for_build_wheel(metadata_directory, config_settings)


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    clear_scripts()
    return maturin.build_sdist(sdist_directory, config_settings)


def clear_scripts() -> None:
    shutil.rmtree(SCRIPTS, ignore_errors=True)
    SCRIPTS.mkdir(parents=True)


def stage_program(config_settings: Settings) -> None:
    program = find_program(config_settings)
    print(f"The wheel's program is {program}")
    clear_scripts()
    staged = SCRIPTS / ("spvopt.exe" if program.suffix == ".exe" else "spvopt")
    shutil.copyfile(program, staged)
    staged.chmod(0o755)


def find_program(config_settings: Settings) -> Path:
    """The one that SPVOPT_PROGRAM names, or the one for distribution, or one built as the extension module will be."""
    if given := os.environ.get("SPVOPT_PROGRAM"):
        if not Path(given).is_file():
            sys.exit(f"error: SPVOPT_PROGRAM names '{Path(given).absolute()}', which is not a file")
        return Path(given)
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    parser.add_argument("--target", default=os.environ.get("CARGO_BUILD_TARGET"))
    chosen, _ = parser.parse_known_args(maturin.get_maturin_pep517_args(config_settings))
    if (
        chosen.profile == "release"
        and chosen.target is None
        and runs_here(DIST_PROGRAM)
        and is_up_to_date(DIST_PROGRAM)
    ):
        return DIST_PROGRAM
    return build_program(chosen.profile, chosen.target)


def runs_here(program: Path) -> bool:
    """It may be missing, or built for another system."""
    try:
        return subprocess.run([program, "--version"], capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def is_up_to_date(program: Path) -> bool:
    """A program from older sources might not give the bytes that the module beside it does."""
    sources = Path("crates").glob("*/src/**/*.rs")
    return all(source.stat().st_mtime <= program.stat().st_mtime for source in sources)


def build_program(profile: str, target: str | None) -> Path:
    if shutil.which("cargo") is None:
        sys.exit("error: building spvopt needs Rust, and cargo is not on PATH: see https://rustup.rs")
    command = ["cargo", "build", "--package=spvopt", "--message-format=json-render-diagnostics", f"--profile={profile}"]
    built = subprocess.run(command + ([f"--target={target}"] if target else []), stdout=subprocess.PIPE, check=False)
    if built.returncode != 0:
        sys.exit("error: the spvopt program does not build")
    artifacts = (json.loads(line).get("executable") for line in built.stdout.splitlines())
    return Path(next(filter(None, artifacts)))
