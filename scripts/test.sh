#!/usr/bin/env bash
# Install what the checks need, and run them all. Arguments go to pytest.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
cd "$checkout"

environment="${CAMAYOC_VENV:-$checkout/.venv}"
install "$environment" --editable ".[dev]"
export PATH="$environment/bin:$PATH"

ruff check .
ruff format --check .
mypy
lint-imports --no-cache
pytest -n auto "$@"
