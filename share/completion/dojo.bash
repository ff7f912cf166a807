# Completes dojo in bash. Where it offers nothing, bash offers files.
_dojo() {
  mapfile -t COMPREPLY < <("${COMP_WORDS[0]}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _dojo dojo
