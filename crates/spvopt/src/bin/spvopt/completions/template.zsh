#compdef spvopt

_spvopt() {
  local command subcommands=(
    @SUBCOMMANDS@
  )
  if ((CURRENT > 2)); then
    command=$words[2]
  elif [[ $PREFIX != -* ]]; then
    _describe subcommand subcommands
  fi
  case $command in
@CASES@
  esac
  return $((compstate[nmatches] == 0))
}

# It may be loaded from $fpath, or sourced.
if [[ $funcstack[1] == _spvopt ]]; then _spvopt "$@"; else compdef _spvopt spvopt; fi
