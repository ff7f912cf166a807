#compdef dojo
_dojo() {
  local -a found
  found=(${(f)"$(${words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then
    compadd -a found
  else
    _files
  fi
}

# This file is either loaded from $fpath, as the function itself, or sourced.
if [[ $funcstack[1] == _dojo ]]; then
  _dojo "$@"
else
  compdef _dojo dojo
fi
