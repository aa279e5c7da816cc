name: Record a deployment in Camayoc
description: "Posts this job's result to a Camayoc server as a CDEvent. Run it last, with `if: always()`."

inputs:
  url:
    description: The server's URL, such as https://camayoc.example.com
    required: true
  token:
    description: A token of that server. An agent's is enough.
    required: true
  service:
    description: What was deployed.
    required: true
  environment:
    description: Where it was deployed.
    required: true
  status:
    description: Only success and failure give an event. For a step with continue-on-error, pass its outcome.
    default: ${{ job.status }}
  artifact:
    description: A package URL. By default, this repository at this commit.
    default: ""
  instance:
    description: What tells this matrix leg from the others. By default it is generated.
    default: ""
  fail-on-error:
    description: Whether an event that could not be recorded fails the step.
    default: "false"

runs:
  using: composite
  steps:
    - name: Post the event
      if: always()
      shell: bash
      run: python3 -I "$GITHUB_ACTION_PATH/report.py"
      env:
        CAMAYOC_ACTION_URL: ${{ inputs.url }}
        CAMAYOC_ACTION_TOKEN: ${{ inputs.token }}
        CAMAYOC_ACTION_SERVICE: ${{ inputs.service }}
        CAMAYOC_ACTION_ENVIRONMENT: ${{ inputs.environment }}
        CAMAYOC_ACTION_STATUS: ${{ inputs.status }}
        CAMAYOC_ACTION_ARTIFACT: ${{ inputs.artifact }}
        CAMAYOC_ACTION_INSTANCE: ${{ inputs.instance }}
        CAMAYOC_ACTION_FAIL_ON_ERROR: ${{ inputs.fail-on-error }}
