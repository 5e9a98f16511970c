# shellcheck shell=sh disable=SC2154 # each script sets $name and $limit before this part
# A round's records are set aside until it ends, so a job that is cut off leaves whole rounds.
mkdir -p logs
records=records-$name.jsonl
held=logs/$name.held
finished=logs/$name.finished
failed=0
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

# setup KEY PROGRAM LAUNCHING NAMES EXCEPTIONS VARIABLE=VALUE...
# Keeps digests of the program with its libraries, and of their variables, as setups.py makes them.
setup() {
    key=$1 program=$2 launching=$3 names=$4 exceptions=$5
    shift 5
    {
        cat "$program"
        env "$@" ldd "$program" 2>/dev/null | sed -n 's|.* => \(/.*\) (.*|\1|p'
    } | digest >"logs/$name-$key.build"
    {
        env | grep -E "$names" | grep -Ev "$exceptions" | LC_ALL=C sort
        echo "$launching"
    } | digest >"logs/$name-$key.variables"
}

# start LOG SETTINGS COMMAND...: the settings give way to the user's own.
start() (
    log=$1
    for setting in $2; do
        printenv "${setting%%=*}" >/dev/null || export "${setting?}"
    done
    shift 2
    exec timeout --kill-after=10 "$seconds" "$@" >"$log" 2>&1 </dev/null 9>&-
)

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
        if start "$log" "$settings" "$@" && grep -Eq "$expected" "$log"; then
            echo "$settings" >"$kept"
            return
        fi
        log=logs/$name-$transport-retrial.log
    done <<CHOICES
$choices
CHOICES
    cause=$(grep -Eim 1 'error|fatal|cannot|unable|failed' "$first" | tr -cd ' !#-[]-~' | cut -c -300)
    problem="its trial failed (see $first)${cause:+: $cause}"
    printf '{"problem": "%s", %s\n' "$problem" "${failure#?}" >>failures.jsonl
    echo "$transport is left out: $problem" >&2
    failed=3
}

begin_round() {
    echo "round $1" >&2
    : >"$held"
    : >"$finished"
}

# run ID TRANSPORT KIND EXPECTED LABELS FAILURE COMMAND...
run() {
    id=$1 transport=$2 kind=$3 expected=$4 labels=$5 failure=$6 seconds=$limit
    shift 6
    build=$(cat "logs/$name-$transport-$kind.build")
    variables=$(cat "logs/$name-$transport-$kind.variables")
    mark=logs/$id-$build-$variables.done
    kept=logs/$name-$transport.settings
    [ "$kind" = nas ] && kept=/dev/null
    if [ -e "$mark" ] || [ ! -e "$kept" ]; then
        return
    fi
    start "logs/$id.log" "$(cat "$kept")" "$@"
    status=$?
    fields="$labels, \"build\": \"$build\", \"variables\": \"$variables\""
    wanted='"format"'
    if [ "$status" = 0 ] && grep -Eq "$expected" "logs/$id.log"; then
        echo "$mark" >>"$finished"
    else
        [ "$status" = 0 ] && status="0, but no record of the ranks and nodes asked for"
        echo "status $status, output in logs/$id.log: $*" >&2
        printf '{"run": "%s", %s, "problem": "it ended with status %s"}\n' \
            "$id" "$failure" "$status" >>failures.jsonl
        failed=3
        fields="$fields, \"partial\": true"
        wanted='"benchmark": "net"|"verification": "failed"'
    fi
    grep -E "$expected" "logs/$id.log" | grep -E "$wanted" | sed -n 's/^[^{]*{"format"/"format"/p' |
        while IFS= read -r record; do
            printf '{%s, %s\n' "$fields" "$record"
        done >>"$held"
}

end_round() {
    cat "$held" >>"$records" || exit 3
    xargs -r touch <"$finished"
    rm "$held" "$finished"
}

end_job() {
    exit "$failed"
}
