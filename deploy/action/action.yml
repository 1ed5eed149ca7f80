name: perfbot
description: Start a run on a perfbot service, and wait until it ends
inputs:
  url:
    description: The service's address, such as https://perfbot.example.org
    required: true
  token:
    description: The service's API token
    required: true
  suite:
    description: The suite to run; by default, every suite
    default: ""
  ref:
    description: A branch, tag or commit to compare with the tracked head; by default, a night is run
    default: ""
  timeout-seconds:
    description: How long to wait. The run goes on after that.
    default: "18000"
outputs:
  runs:
    description: The numbers of the runs, separated by spaces
    value: ${{ steps.trigger.outputs.runs }}
runs:
  using: composite
  steps:
    - id: trigger
      shell: bash
      # Inputs travel in variables, so that no shell reads them as code.
      run: bash "$GITHUB_ACTION_PATH/trigger.sh"
      env:
        PERFBOT_URL: ${{ inputs.url }}
        PERFBOT_TRIGGER_TOKEN: ${{ inputs.token }}
        PERFBOT_SUITE: ${{ inputs.suite }}
        PERFBOT_REF: ${{ inputs.ref }}
        PERFBOT_WAIT_SECONDS: ${{ inputs.timeout-seconds }}
