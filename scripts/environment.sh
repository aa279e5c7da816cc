# Sourced by the other scripts: Python environments, made with uv if present, else with venv and pip.

checkout="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)"

# Prefers a Python for which the search model's runtime has a wheel on every system.
find_python() {
    local newest name
    for newest in 13 14 99; do
        for name in python3 python3.15 python3.14 python3.13 python3.12 python3.11 python; do
            if "$name" -c "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, $newest))" 2>/dev/null; then
                command -v "$name"
                return
            fi
        done
    done
    return 1
}

# install FOLDER ARGUMENT...: make the environment if need be, and `pip install` into it.
install() {
    local folder="$1" python
    shift
    # A broken environment is emptied and made again, and that must never happen to any other folder.
    if [ ! -e "$folder/pyvenv.cfg" ] && [ -n "$(ls -A "$folder" 2>/dev/null)" ]; then
        echo "$folder is not a Python environment, and is not empty." >&2
        return 1
    fi
    if command -v uv >/dev/null; then
        "$folder/bin/python" -c '' 2>/dev/null ||
            uv venv --quiet --clear --python "$(find_python || echo '>=3.11')" "$folder" || return
        uv pip install --quiet --compile-bytecode --python "$folder/bin/python" "$@"
    else
        if ! "$folder/bin/python" -m pip --version >/dev/null 2>&1; then
            python="$(find_python)" || { echo "Camayoc needs Python 3.11 or later." >&2; return 1; }
            "$python" -m venv --clear "$folder" || return
        fi
        "$folder/bin/python" -m pip install --quiet --disable-pip-version-check "$@"
    fi
}
