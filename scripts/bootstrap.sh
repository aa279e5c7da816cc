#!/usr/bin/env bash
# Install Camayoc into an environment of its own, make a store in the current folder, and prove its gate.
# Arguments go to `camayoc bootstrap`. Safe to run again.
# Exits 0 if proven, 1 if it could not be set up, 2 if a bad record was accepted, 3 with no verdict.
set -uo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

environment="${CAMAYOC_VENV:-$checkout/.venv}"
# Editable, so that the command follows a `git pull` and only new dependencies need another install.
wanted="$checkout $(cksum <"$checkout/pyproject.toml")"
if [ "$(cat "$environment/.camayoc-installed" 2>/dev/null)" != "$wanted" ] ||
    ! "$environment/bin/camayoc" --version >/dev/null 2>&1; then
    echo "install: $environment" >&2
    # An older wheel is better than a newer version that needs a compiler.
    if ! install "$environment" --only-binary :all: --editable "$checkout" 2>/dev/null &&
        ! install "$environment" --editable "$checkout"; then
        echo "camayoc: could not be installed; the cause is above. CAMAYOC_VENV names another place for it." >&2
        exit 1
    fi
    echo "$wanted" >"$environment/.camayoc-installed"
fi

# An installer compiles only what it copies, and where Python may not cache, each start would compile again.
"$environment/bin/python" -m compileall -qq "$checkout/camayoc"
# The Claude Code plugin follows this link when the command is not on PATH.
state="${XDG_STATE_HOME:-$HOME/.local/state}/camayoc"
mkdir -p "$state" && ln -sfn "$(cd "$environment" && pwd)/bin/camayoc" "$state/command"

"$environment/bin/camayoc" bootstrap "$@" || exit
if [ "$(command -v camayoc)" != "$environment/bin/camayoc" ]; then
    printf '\nTo have the command in this shell:\n  alias camayoc=%q\n' "$(printf %q "$environment/bin/camayoc")" >&2
fi
