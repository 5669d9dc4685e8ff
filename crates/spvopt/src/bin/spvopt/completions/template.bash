_spvopt() {
  local subcommands='@SUBCOMMANDS@' command='' offer=() match
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
  # The shell makes a word of each equals sign.
  if [[ $word == = ]]; then
    before+='=' word=''
  elif [[ $before == = ]]; then
    before=${COMP_WORDS[COMP_CWORD - 2]}=
  fi
  if ((COMP_CWORD > 1)) && [[ " $subcommands " == *" ${COMP_WORDS[1]} "* ]]; then command=${COMP_WORDS[1]}; fi

  case "$command $before" in
@CASES@
  esac
  if [[ $offer != -W ]]; then compopt -o filenames 2>/dev/null; fi
  if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then offer+=(-W "$subcommands"); fi

  COMPREPLY=()
  while IFS= read -r match; do COMPREPLY+=("$match"); done < <(compgen "${offer[@]}" -- "$word")
  if [[ ${#COMPREPLY[@]} == 1 && $COMPREPLY == *= ]]; then compopt -o nospace 2>/dev/null; fi
  return 0
}
complete -F _spvopt spvopt
