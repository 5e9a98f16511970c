# shellcheck shell=sh disable=SC2154 # each script sets $name and $limit before this part
# A round's records are set aside until it ends, so a job that is cut off leaves whole rounds.
records=records-$name.jsonl
held=logs/$name.held
failed=0
cpu=
in_vain=0

cannot_write() {
    echo "cannot write $PWD/$1; make room on its disk, and submit job-$name.sh again" >&2
    rm -f "$records.part"
    exit 3
}

{ mkdir -p logs && touch "logs/$name.lock"; } || cannot_write logs
# Status 75 alone means that it is held: some file systems have no locks.
exec 9>"logs/$name.lock"
flock --nonblock --conflict-exit-code 75 9 2>/dev/null
if [ $? = 75 ]; then
    echo "another job is already running job-$name.sh in $PWD" >&2
    exit 2
fi

digest() {
    sha256sum | cut -c -10
}

# Passes the lines whose braces all close, which a record that was cut short does not.
whole() {
    awk '{ bare = $0; gsub(/\\./, "", bare); gsub(/"[^"]*"/, "", bare) }
        bare ~ /[}]\r?$/ && gsub(/[{]/, "", bare) == gsub(/[}]/, "", bare)'
}

# setup KEY PROGRAM LAUNCHING NAMES EXCEPTIONS FILES VARIABLE=VALUE...
# Keeps digests of the program with its libraries, of their variables, and of the FILES that hold
# their parameters, one a line, as setups.py makes them.
setup() {
    kept=logs/$name-$1 program=$2 launching=$3 names=$4 exceptions=$5 files=$6
    shift 6
    echo "$files" | while IFS= read -r file; do
        cat "$file" 2>/dev/null
    done | digest >"$kept.files" || cannot_write "$kept.files"
    {
        cat "$program"
        env "$@" ldd "$program" 2>/dev/null | sed -n 's|.* => \(/.*\) (.*|\1|p'
    } | digest >"$kept.build" || cannot_write "$kept.build"
    {
        env | grep -E "$names" | grep -Ev "$exceptions" | LC_ALL=C sort
        echo "$launching"
    } | digest >"$kept.variables" || cannot_write "$kept.variables"
}

# start LOG SETTINGS COMMAND...: the settings give way to the user's own. Sets $status.
start() {
    (
        log=$1
        for setting in $2; do
            printenv "${setting%%=*}" >/dev/null || export "${setting?}"
        done
        shift 2
        exec timeout --kill-after=10 "$seconds" "$@" >"$log" 2>&1 </dev/null 9>&-
    )
    status=$?
    # GASNet may abort a job that has ended well; see launch.py.
    if [ "$status" != 124 ] && [ "$(grep -a '^with errorcode' "$1" | sort -u)" = 'with errorcode 0.' ]; then
        status=0
    fi
    # Launchers end well even if their output was lost. This line would then be lost too.
    printf '\nThe launch ended with status %s.\n' "$status" >>"$1" || cannot_write "$1"
}

# Launchers end with 128 plus the signal that killed a rank.
ending() {
    if [ "$status" = 124 ]; then
        echo "it timed out"
    elif [ "$status" -gt 128 ] && [ "$status" -lt 160 ]; then
        echo "it was killed by signal $((status - 128)) (SIG$(kill -l "$status"))"
    elif [ "$status" = 0 ]; then
        echo "it gave no whole record of the ranks and nodes asked for"
    else
        echo "it ended with status $status"
    fi
}

# add_failure LINE: never onto the end of a half-written one.
add_failure() {
    [ -z "$(tail -c 1 failures.jsonl 2>/dev/null)" ] || echo >>failures.jsonl
    printf '%s\n' "$1" >>failures.jsonl || cannot_write failures.jsonl
    failed=3
}

# trial TRANSPORT SECONDS EXPECTED FAILURE CHOICES COMMAND...
# Keeps the first of the settings in CHOICES, one a line, with which the transport runs.
trial() {
    transport=$1 seconds=$2 expected=$3 failure=$4 choices=$5
    shift 5
    kept=logs/$name-$transport.settings
    first=logs/$name-$transport-trial.log
    log=$first
    rm -f "$kept"
    while read -r settings; do
        start "$log" "$settings" "$@"
        if [ "$status" = 0 ] && grep -aEq "$expected" "$log"; then
            echo "$settings" >"$kept" || cannot_write "$kept"
            cpu=$(grep -ao '"cpu": .*"node_cpus": [0-9]*' "$log")
            return
        fi
        [ "$log" = "$first" ] && ended=$(ending)
        log=logs/$name-$transport-retrial.log
    done <<CHOICES
$choices
CHOICES
    telling='error|fatal|cannot|unable|failed'
    cause=$({ grep -a 'No OFI providers' "$first" || grep -aEi "$telling" "$first"; } |
        head -n 1 | tr -cd ' !#-[]-~' | cut -c -300)
    problem="its trial failed (see $first): $ended${cause:+: $cause}"
    echo "$transport is left out: $problem" >&2
    add_failure "{\"problem\": \"$problem\", ${failure#?}"
}

begin_round() {
    echo "round $1" >&2
    true >"$held" || cannot_write "$held"
}

# The stored records alone say what is done. A NAS program has none: its log is kept instead.
is_done() {
    if [ "$kind" = nas ]; then
        [ -e "$mark" ]
    else
        [ -f "$records" ] && grep -aF "{$fields, " "$records" | grep -avF "$fields, \"partial\"" | grep -aF "$cpu" |
            undisturbed | whole | grep -q .
    fi
}

undisturbed() {
    awk '!index($0, "\"disturbance\": {\"cause\": \"") || index($0, "\"counts_disturbed\": true")'
}

# run ID TRANSPORT KIND EXPECTED LABELS FAILURE COMMAND...
run() {
    id=$1 transport=$2 kind=$3 expected=$4 labels=$5 failure=$6 seconds=$limit
    shift 6
    build=$(cat "logs/$name-$transport-$kind.build")
    variables=$(cat "logs/$name-$transport-$kind.variables")
    files=$(cat "logs/$name-$transport-$kind.files")
    fields="$labels, \"build\": \"$build\", \"variables\": \"$variables\", \"files\": \"$files\""
    log=logs/$id.log
    mark=logs/$id-$build-$variables-$files.done
    kept=logs/$name-$transport.settings
    [ "$kind" = nas ] && kept=/dev/null
    if [ ! -e "$kept" ] || is_done; then
        return
    fi
    # As in conductor.py, repeats stop once they keep being in vain.
    for _ in 1 2 3; do
        if attempt "$fields${FTBENCH_ALLOW_DISTURBED:+, \"counts_disturbed\": true}" "$@"; then
            in_vain=0
            return
        fi
        echo "it was disturbed: $*" >&2
        [ "$in_vain" -lt 2 ] || break
    done
    in_vain=$((in_vain + 1))
}

# attempt FIELDS COMMAND...: fails only if it was disturbed.
attempt() {
    own=$1 disturbed=0
    shift
    start "$log" "$(cat "$kept")" "$@"
    if [ "$kind" = nas ] && [ "$status" = 0 ] && grep -aEq "$expected" "$log"; then
        { sync "$log" && touch "$mark"; } || cannot_write "$log"
        return 0
    fi
    printed=$(sed -n 's/^[^{]*{"format"/{"format"/p' "$log")
    found=$(printf '%s\n' "$printed" | grep -aE "$expected" | whole)
    wanted='"format"'
    if [ "$status" != 0 ] || [ -z "$found" ] || [ "$found" != "$printed" ]; then
        echo "$(ending); its output is in $log: $*" >&2
        add_failure "{\"run\": \"$id\", $failure, \"problem\": \"$(ending)\"}"
        own="$fields, \"partial\": true"
        wanted='"benchmark": "net"|"verification": "failed"'
    elif [ -z "${FTBENCH_ALLOW_DISTURBED:-}" ] && [ "$(printf '%s\n' "$found" | undisturbed)" != "$found" ]; then
        [ "$kind" != net ] || own="$own, \"partial\": true"
        disturbed=1
    fi
    printf '%s\n' "$found" | grep -aE "$wanted" |
        while IFS= read -r record; do
            printf '{%s, %s\n' "$own" "${record#?}" || exit
        done >>"$held" || cannot_write "$held"
    return "$disturbed"
}

# The file is replaced in one step, so it never holds half a round or half a record.
end_round() {
    if [ -s "$held" ]; then
        {
            { [ ! -f "$records" ] || awk 1 "$records"; } && cat "$held"
        } >"$records.part" || cannot_write "$records"
        { sync "$records.part" && mv "$records.part" "$records"; } || cannot_write "$records"
    fi
    rm "$held"
}

end_job() {
    exit "$failed"
}
