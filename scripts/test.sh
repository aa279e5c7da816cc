#!/usr/bin/env bash
# Install what the checks need, and run them all. Arguments go to pytest.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
cd "$checkout"

environment="${CAMAYOC_VENV:-$checkout/.venv}"
if command -v uv >/dev/null; then
    # The versions in uv.lock, from whichever index this machine uses.
    uv export --quiet --frozen --extra dev --no-emit-project |
        install "$environment" --no-compile --constraints - --editable ".[dev]"
else
    install "$environment" --no-compile --editable ".[dev]"
fi
export PATH="$environment/bin:$PATH"

# Tests start the command many times, which must not compile it each time.
unset PYTHONDONTWRITEBYTECODE

ruff check .
ruff format --check .
mypy
lint-imports --no-cache

# A store syncs every write, which costs nothing in RAM. Tests also run the programs that they put there.
if [ -z "${TMPDIR:-}" ] && grep ' /dev/shm ' /proc/mounts 2>/dev/null | grep -qv noexec &&
    [ "$(df --output=avail /dev/shm | tail -1)" -gt 8000000 ]; then
    export TMPDIR=/dev/shm
fi
pytest -n auto --dist worksteal "$@"
