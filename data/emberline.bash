# Completion for emberline. Commands and options come from its --help, so they are never out of date.
# shellcheck shell=bash

_emberline_help() {
  LC_ALL=C LANGUAGE='' "${COMP_WORDS[0]/#\~/$HOME}" "$@" --help 2>/dev/null
}

_emberline() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} choices commands
  [[ $word != = ]] || word=''
  [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
  commands=$(_emberline_help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p')
  if ((COMP_CWORD == 1)); then
    choices="$commands --help --version"
  elif ! grep -qxF -- "$command" <<<"$commands"; then
    choices='' # The words are files, and asking for their help would open the window.
  elif [[ $word == -* ]]; then
    choices=$(_emberline_help "$command" | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
  else
    case $before in
      task) choices=$(_emberline_help task | sed -n 's/^  emberline task \([a-z][a-z-]*\).*/\1/p') ;;
      node) choices='list add edit test remove' ;;
      --format) choices='folded pprof chrome-json sqlite html' ;;
      --view) choices='cpu memory io switches timeline flame pie' ;;
      --call-graph) choices='fp dwarf' ;;
      *) choices='' ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

# Where there is no choice, bash offers files.
complete -o default -F _emberline emberline
