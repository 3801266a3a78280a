# shellcheck shell=bash
# Bash completion for evcheck. Commands, options, CPUs and event names all come from the program.

_evcheck() {
    local program=$1 line=${COMP_LINE:0:COMP_POINT} words
    # Split here, because COMP_WORDS also breaks at the colons in libpfm4's names.
    read -ra words <<<"$line"
    [[ $line != *' ' ]] || words+=('')
    local current=${words[-1]} previous=${words[-2]} command=${words[1]} candidates='' i
    local commands selection=()
    commands=$("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
    [[ ${#words[@]} -gt 2 && $'\n'$commands$'\n' == *$'\n'$command$'\n'* ]] || command=encode

    read -ra words <<<"$COMP_LINE"
    for ((i = 1; i + 1 < ${#words[@]}; i++)); do
        case ${words[i]} in
        --cpu | --tables | --source | --sysfs) selection+=("${words[i]}" "${words[i + 1]}") ;;
        esac
    done

    case $previous in
    --cpu) candidates=$("$program" cpus --names) ;;
    --source) candidates=$(printf '%s\n' libpfm intel perf likwid xml sysfs) ;;
    --tables | --sysfs | --out | --baseline | --from) ;;
    *)
        if [[ $current == -* ]]; then
            candidates=$("$program" "$command" --help | sed -n 's/^  \(--[a-z-]\+\).*/\1/p')
        elif [[ $previous == "$program" && $current != *[^a-z]* ]]; then
            candidates=$commands
        elif [[ $command == encode || $command == list || $previous == --event ]]; then
            candidates=$("$program" list --names "${selection[@]}" 2>/dev/null)
        fi
        ;;
    esac

    # Not through compgen -W, which would expand what a table has put in a name.
    local name kept=''
    [[ $current != *:* || $COMP_WORDBREAKS != *:* ]] || kept=${current%:*}:
    COMPREPLY=()
    while IFS= read -r name; do
        if [[ -n $name && ${name,,} == "${current,,}"* && $name != *[^[:alnum:]_.:=-]* ]]; then
            COMPREPLY+=("${name:${#kept}}")
        fi
    done <<<"$candidates"
}
complete -o default -F _evcheck evcheck
