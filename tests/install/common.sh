# shellcheck shell=bash
# What the checks of installations share. Each works in `scratch`, outside the checkout, on the last commit.
set -euo pipefail
root=$(dirname "$(dirname "$(dirname "$(readlink -f "$0")")")")
# shellcheck source=data/build/setup.sh
source "$root/data/build/setup.sh"
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
cd "$scratch"

quietly() {
  "$@" >"$scratch/log" 2>&1 && return
  tail -n 40 "$scratch/log" >&2
  return 1
}

# install_from SOURCE PREFIX MESON_OPTION…: removes the source, so that the installation cannot lean on it.
install_from() {
  quietly meson setup --prefix="$2" -Dwerror=true "${@:3}" "$1/build" "$1"
  quietly meson install -C "$1/build"
  rm -rf "$1"
}

# try_commands PREFIX: leaves try.emberline.
try_commands() {
  export XDG_{CACHE,CONFIG,DATA,STATE}_HOME=$scratch/home
  rm -f try.emberline flame.svg
  cc -O2 -g -fno-inline -o indexer "$root/docs/tutorial/indexer.c"
  quietly "$1/bin/emberline" record -o try.emberline --collect cpu,samples --duration 2 -- ./indexer
  quietly "$1/bin/emberline" flame try.emberline -o flame.svg
  grep -q lower_case flame.svg
  LC_ALL=C.UTF-8 LANGUAGE=zh_CN "$1/bin/emberline" --help >help
  grep -q 用法 help
}

# try_window PREFIX
try_window() {
  # shellcheck disable=SC2016 # The inner shell expands them.
  G_DEBUG=fatal-criticals quietly "$root/tests/support/on-own-display" sh -ec '
    "$0/bin/emberline" try.emberline &
    trap "kill $!" EXIT
    timeout 30 xdotool search --sync --onlyvisible --name try.emberline
    sleep 2
    kill -0 $!' "$1"
}
