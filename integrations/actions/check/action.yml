name: Check a change against the project's decisions
description: "Runs `camayoc check`, annotates the change and writes a summary. Check out with `fetch-depth: 0`."

inputs:
  base:
    description: The revision to compare with. By default it is chosen from the event.
    default: ""
  all:
    description: Whether to check the whole tree instead of a change.
    default: "false"
  strict:
    description: Whether to pass --strict.
    default: "false"
  sarif-file:
    description: Where to write SARIF, from the workspace. By default none is written.
    default: ""
  working-directory:
    description: The project's root, which holds .camayoc/.
    default: .

runs:
  using: composite
  steps:
    - name: Install Camayoc
      shell: bash
      # Away from the change, whose files Python would import and whose settings uv would read.
      run: |
        cd "$RUNNER_TEMP"
        # shellcheck source=/dev/null
        source "$GITHUB_ACTION_PATH/../../../scripts/environment.sh"
        install "$RUNNER_TEMP/camayoc" "${checkout:?}"
    - name: Check the change
      shell: bash
      run: '"$RUNNER_TEMP/camayoc/bin/python" -I "$GITHUB_ACTION_PATH/check.py"'
      env:
        CAMAYOC_ACTION_BASE: ${{ inputs.base }}
        CAMAYOC_ACTION_ALL: ${{ inputs.all }}
        CAMAYOC_ACTION_STRICT: ${{ inputs.strict }}
        CAMAYOC_ACTION_SARIF_FILE: ${{ inputs.sarif-file }}
        CAMAYOC_ACTION_WORKING_DIRECTORY: ${{ inputs.working-directory }}
