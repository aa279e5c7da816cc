#!/usr/bin/env bash
# Install what the checks need, and run them all. Arguments go to pytest.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
cd "$checkout"

environment="${CAMAYOC_VENV:-$checkout/.venv}"
if command -v uv >/dev/null; then
    # The versions in uv.lock, from whichever index this machine uses.
    uv export --quiet --frozen --extra dev --no-emit-project |
        install "$environment" --constraints - --editable ".[dev]"
else
    install "$environment" --editable ".[dev]"
fi
export PATH="$environment/bin:$PATH"

ruff check .
ruff format --check .
mypy
lint-imports --no-cache
pytest -n auto --dist worksteal "$@"
