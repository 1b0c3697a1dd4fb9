# shellcheck shell=bash
# What run, tests/run, tests/bench/run and .ci/run share. The caller sets `root` to the top of the source tree.
# Nothing here reads standard input or writes to standard output: both belong to the program that follows.
: "${root:?}"

say() {
  printf '%s\n' "$*" >&2
}

# packages_for STAGE…
packages_for() {
  local stage package only here
  here=$(dpkg --print-architecture 2>/dev/null) || true
  while read -r stage package only; do
    if [[ " $* " == *" $stage "* && (-z $only || $only == "$here" || ($only == !* && $only != "!$here")) ]]; then
      printf '%s\n' "$package"
    fi
  done <"$root/data/build/packages"
}

# install_packages STAGE…
install_packages() {
  local wanted missing elevate=()
  mapfile -t wanted < <(packages_for "$@")
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    needs="This needs your distribution's equivalents of these Debian packages: ${wanted[*]}"
    command -v meson >/dev/null && return
    say "$needs"
    return 1
  fi
  # shellcheck disable=SC2016 # The variables are dpkg-query's.
  mapfile -t missing < <(
    dpkg-query --show --showformat='${db:Status-Status} ${Package}\n' "${wanted[@]}" 2>/dev/null |
      sed -n 's/^installed //p' | grep -vxFf - <(printf '%s\n' "${wanted[@]}")
  )
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || elevate=(sudo)
  say "Installing ${missing[*]}"
  # One unreachable source fails the update, and need not keep the others from serving.
  "${elevate[@]}" apt-get -qq update </dev/null >&2 || true
  "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=120 install --no-install-recommends "${missing[@]}" </dev/null >&2 && return
  say "Could not install these packages: ${missing[*]}"
  return 1
}

# build NAME MESON_OPTION…: brings build/NAME up to date, or just its `targets` if that is set, and shows the log
# only if that fails.
build() {
  local folder="$root/build/$1"
  shift
  mkdir -p "$folder"
  (
    flock 9 # Both ends of a pipeline may be this script.
    if [[ ! -f $folder/build.ninja ]]; then
      say "Building Emberline in $folder; the first build takes a minute or two"
      meson setup "$@" "$folder" "$root" >"$folder.log" 2>&1 || exit
    elif [[ /var/lib/dpkg/status -nt $folder/build.ninja ]]; then # A cross compiler may have arrived.
      meson setup --reconfigure "$folder" "$root" >"$folder.log" 2>&1 || exit
    fi
    # shellcheck disable=SC2086 # A list of words.
    ninja -C "$folder" ${targets:-} >"$folder.log" 2>&1
  ) 9>"$folder.lock" </dev/null && return
  tail -n 60 "$folder.log" >&2
  say "The build failed; the whole log is $folder.log. ${needs:-}"
  return 1
}
