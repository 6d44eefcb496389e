#!/usr/bin/env bash
# Runs `hookspec run` with the INPUT_* variables of action.yml, and publishes its reports.
set -euo pipefail

report_directory=$(mktemp -d "$RUNNER_TEMP/hookspec-report.XXXXXX")
echo "report-directory=$report_directory" >> "$GITHUB_OUTPUT"

arguments=(
  --json "$report_directory/report.json" --html "$report_directory/report.html"
  --markdown "$report_directory/report.md" --junit "$report_directory/junit.xml"
  --badge "$report_directory/badge.svg"
)
for option in hook settings manifest level scenarios baseline; do
  variable=INPUT_$(tr a-z A-Z <<< "$option")
  [[ -z ${!variable:-} ]] || arguments+=("--$option=${!variable}")
done
while read -r argument; do
  argument=${argument%$'\r'}
  [[ -z $argument ]] || arguments+=("$argument")
done <<< "${INPUT_ARGUMENTS:-}"

# The log contains the hook's output, which the runner must not interpret as workflow commands.
resume_token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume_token"
exit_code=0
hookspec run "${arguments[@]}" 2>&1 || exit_code=$?
echo "::$resume_token::"

[[ ! -f $report_directory/report.md ]] || cat "$report_directory/report.md" >> "$GITHUB_STEP_SUMMARY"
exit "$exit_code"
