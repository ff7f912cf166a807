# Completes dojo in fish. Where it offers nothing, fish offers files.
function __dojo_complete
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l last (commandline --cut-at-cursor --current-token)
    $words[1] __complete $words[2..] "$last" 2>/dev/null
end
complete --command dojo --condition '__dojo_complete | string length --quiet' --no-files \
    --arguments '(__dojo_complete)'
