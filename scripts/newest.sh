#!/usr/bin/env bash
# Run a few tests without the lock, on the newest versions that a user could get. Needs uv.
# Typer's cap is lifted too, since it is only for speed. Arguments replace the choice of tests.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"
cd "$checkout"

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
echo typer >"$scratch/overrides.txt"
install "$scratch/venv" --no-compile --overrides "$scratch/overrides.txt" --editable . \
    hypothesis pytest pytest-xdist

unset PYTHONDONTWRITEBYTECODE
[ $# -gt 0 ] || set -- tests/app/cli/test_{declaring,overview,reports}.py tests/test_host.py \
    "tests/test_docs.py::test_the_examples_run[tutorial.md]"
"$scratch/venv/bin/pytest" -q -n auto "$@"
