#!/usr/bin/env bash
# Runs a bundle on the space that SOKKO_SPACE names, or on the best one.
set -euo pipefail
bundle=$(dirname "$(realpath "$0")")
export INSTA_WORKSPACE_ROOT=$bundle INSTA_UPDATE=no
[ -e "$bundle/programs" ] || tar --extract --file "$bundle/programs.tar.xz" --directory "$bundle"

# Runs every test program after the words given, and goes on past a failure.
all_tests() {
  local status=0 skip=(--skip child_)
  "$bundle/examples/npb_ep" --log2-pairs 0 | grep -E '^(cuda|hip)' || skip+=(--skip gpu_)
  for program in suite snippets examples; do
    "$@" "$bundle/programs/$program" --quiet --include-ignored "${skip[@]}" || status=1
  done
  [[ ${skip[*]} == *gpu_* ]] || "$@" "$bundle/programs/suite" --quiet --ignored child_memory_runs_out || status=1
  "$@" "$bundle/programs/suite-debug" --quiet || status=1
  return $status
}

case ${1:-} in
  test) all_tests ;;
  # Running out of memory is a test, so failed driver calls are left to the tests to judge.
  # The tool loses track of launches when many host threads make them at once.
  sanitize) RUST_TEST_THREADS=1 all_tests compute-sanitizer --tool "${2:-memcheck}" --target-processes all \
    --require-cuda-init no --report-api-errors no --error-exitcode 1 ;;
  bench) "$bundle/programs/bench" --peers "$bundle/peers" "${@:2}" ;;
  example) "$bundle/examples/${2:?which example?}" "${@:3}" ;;
  *)
    echo "usage: run test | sanitize [TOOL] | bench [FILTER] [--json FILE] | example NAME [ARGUMENTS]" >&2
    exit 2
    ;;
esac
