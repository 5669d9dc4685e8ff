# Presses Tab in bash, zsh and fish, and checks the arguments that the completed line gives. SPVOPT names the program.
zmodload zsh/zpty
folder=$(mktemp -d)
cd $folder
mkdir bin modules
touch module.spv 'two words.spv'
for shell in bash zsh fish; do $SPVOPT completions $shell >bin/$shell || exit; done
printf '#!/bin/sh\nIFS=,; echo "got:$*:end"\n' >bin/spvopt
chmod +x bin/spvopt
export PATH=$folder/bin:$PATH HOME=$folder/bin TERM=dumb

typeset -A expected=(
  'link-n'                        'link-names'
  '--loop-unsw'                   '--loop-unswitch'
  '-O --preserve-bi'              '-O,--preserve-bindings'
  '--float-mode=st'               '--float-mode=strict'
  '--stats=j'                     '--stats=json'
  '--report=tw'                   '--report=two words.spv'
  '-O -o module.'                 '-O,-o,module.spv'
  '--out-dir mod'                 '--out-dir,modules'
  'dis --no-he'                   'dis,--no-header'
  'dis tw'                        'dis,two words.spv'
  'as --target-env vulkan1.1s'    'as,--target-env,vulkan1.1spv1.4'
  'val --max-id'                  'val,--max-id-bound'
  'completions f'                 'completions,fish'
)
typeset -A start=(bash 'bash --norc' zsh 'zsh -f' fish 'fish --no-config')
failures=0
for shell in bash zsh fish; do
  zpty $shell $start[$shell]
  [[ $shell == zsh ]] && zpty -w $shell 'autoload compinit; compinit -D -u'
  zpty -w $shell "source bin/$shell"
  for typed in ${(k)expected}; do
    zpty -w $shell "spvopt $typed"$'\t'
    zpty -r $shell answer '*got:*:end*'
    got=${${answer##*got:}%:end*}
    # The shells differ in whether a folder keeps its slash, and a flag gets its equals sign.
    [[ ${got%[/=]} == $expected[$typed] ]] || { echo "$shell completes '$typed' to '$got'"; ((++failures)) }
  done
  zpty -d $shell
done
rm -r $folder
exit $((failures > 0))
