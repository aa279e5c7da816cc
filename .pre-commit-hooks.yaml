# They always run, since pre-commit names no file for a commit that only deletes,
# and are verbose, since it hides the warnings of a hook that passes.
- id: camayoc-check
  name: camayoc check
  description: Checks the staged change against the project's decisions. Installs Camayoc.
  entry: camayoc check --staged
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"

- id: camayoc-check-system
  name: camayoc check
  description: Checks the staged change against the project's decisions, with the camayoc on PATH.
  entry: camayoc check --staged
  language: system
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
