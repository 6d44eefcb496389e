name: Test a hook with hookspec
description: Builds hookspec from this revision, runs it against a coding-agent hook, and adds the report to the job summary

inputs:
  hook:
    description: The shell command that starts the hook. Leave hook, settings and manifest empty to use hookspec.toml
  settings:
    description: A Claude Code settings file or plugin directory
  manifest:
    description: A hook manifest
  level:
    description: A conformance level, core-1 or protocol-1
  scenarios:
    description: A scenario directory or file
  baseline:
    description: A JSON report. Only cases that did not fail in it fail the job
  arguments:
    description: Further arguments of `hookspec run`, one per line
  working-directory:
    description: The directory in which hookspec runs
    default: .

outputs:
  report-directory:
    description: A directory with report.json, report.html, report.md, junit.xml and badge.svg
    value: ${{ steps.run.outputs.report-directory }}

runs:
  using: composite
  steps:
    - name: Set up bubblewrap
      if: runner.os == 'Linux'
      shell: bash
      run: |
        if ! bwrap --unshare-all --ro-bind / / true 2>/dev/null; then
          as_root=(); ((EUID == 0)) || as_root=(sudo)
          "${as_root[@]}" apt-get update -qq
          "${as_root[@]}" apt-get install -y -qq bubblewrap
          # Ubuntu restricts user namespaces by default. Other systems lack this setting.
          "${as_root[@]}" sysctl --ignore -w kernel.apparmor_restrict_unprivileged_userns=0
        fi
    - name: Install hookspec
      shell: bash
      run: |
        rustup toolchain install stable --profile minimal --no-self-update
        cargo +stable install --locked --root "$RUNNER_TEMP/hookspec" --path "$GITHUB_ACTION_PATH/../../../harness"
        echo "$RUNNER_TEMP/hookspec/bin" >> "$GITHUB_PATH"
    - name: Run hookspec
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs are passed as variables, so that the shell does not evaluate them.
      env:
        INPUT_HOOK: ${{ inputs.hook }}
        INPUT_SETTINGS: ${{ inputs.settings }}
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_LEVEL: ${{ inputs.level }}
        INPUT_SCENARIOS: ${{ inputs.scenarios }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
      run: bash "$GITHUB_ACTION_PATH/run.sh"
