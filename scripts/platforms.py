"""Resolve the install with uv, from wheels alone, for each system and Python that the README claims."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1] / "pyproject.toml"
LINUX = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28")
INTEL_MAC, ARM_MAC = "x86_64-apple-darwin", "aarch64-apple-darwin"
TARGETS = [(system, minor) for system in (*LINUX, INTEL_MAC, ARM_MAC) for minor in range(11, 16)]


def fault(system: str, minor: int) -> str | None:
    # For Python 3.15, google-re2's wheels start at macOS 15.
    macos = {"MACOSX_DEPLOYMENT_TARGET": "15.0" if minor >= 15 else "14.0"}
    target = ("--python-platform", system, "--python-version", f"3.{minor}")
    command = ("uv", "pip", "compile", "--quiet", "--only-binary", ":all:", *target, PROJECT)
    done = subprocess.run(command, env=os.environ | macos, capture_output=True, text=True)
    if done.returncode:
        return f"{system}, Python 3.{minor}: {done.stderr}"
    has_model = minor <= (13 if system == INTEL_MAC else 14)
    if ("\nonnxruntime==" in done.stdout) != has_model:
        return f"{system}, Python 3.{minor}: docs/guide/finding.md is wrong about whether the model runs."
    return None


if __name__ == "__main__":
    with ThreadPoolExecutor(4) as pool:
        faults = [found for found in pool.map(lambda target: fault(*target), TARGETS) if found]
    print(*faults, f"{len(TARGETS) - len(faults)} of {len(TARGETS)} installs resolve.", sep="\n")
    sys.exit(bool(faults))
