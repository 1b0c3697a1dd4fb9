# What the benchmarks of CPU cost share. They have a build in $BUILD and a folder $scratch after start_threads.
# shellcheck shell=bash
root=$(dirname "$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")")

# start_threads COUNT: starts that many mostly sleeping threads in the process $workload, until the script ends.
start_threads() {
  if [[ -z ${BUILD:-} ]]; then
    # shellcheck source=data/build/setup.sh
    source "$root/data/build/setup.sh"
    install_packages build test
    targets="emberline emberline-agent tests/tasks/metrics-workload" build bench --buildtype=release -Dtests=true
    BUILD=$root/build/bench
  fi
  scratch=$(mktemp -d "$BUILD/scratch-XXXXXX")
  "$BUILD/tests/tasks/metrics-workload" doze "$1" &
  workload=$!
  trap 'kill "$workload"; rm -rf "$scratch"' EXIT
  export LC_ALL=C TIMEFORMAT='%3U %3S'
  until grep -q "^Threads:.$(($1 + 1))$" "/proc/$workload/status"; do
    kill -0 "$workload"
    sleep 0.1
  done
}

# measure LOG COMMAND…: writes the user and system seconds of the command and its children to LOG, and its output
# to LOG.out.
measure() {
  { time "${@:2}" >"$scratch/$1.out" 2>"$scratch/$1.errors"; } 2>"$scratch/$1" && return
  cat "$scratch/$1.errors" >&2
  return 1
}

# compare RIVAL LIST: prints the logs `ours` and `theirs`, and adds their ratio to LIST.
compare() {
  paste -d ' ' "$scratch"/{ours,theirs} | awk -v rival="$1" -v ratios="$scratch/$2" '{
    printf "emberline %.2f s, %s %.2f s\n", $1 + $2, rival, $3 + $4
    printf "%.3f\n", ($1 + $2) / ($3 + $4) >>ratios
  }'
}

# median LIST
median() {
  sort -n "$scratch/$1" | awk '{ ratios[NR] = $1 } END { print ratios[int((NR + 1) / 2)] }'
}
