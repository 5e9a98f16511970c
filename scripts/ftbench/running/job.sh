# shellcheck shell=sh disable=SC2154 # each script sets $name and $limit before this part
# A round's records are set aside until it ends, so a job that is cut off leaves whole rounds.
mkdir -p logs
records=records-$name.jsonl
held=logs/$name.held
finished=logs/$name.finished
failed=0

# start LOG SETTINGS COMMAND...: the settings give way to the user's own.
start() (
    log=$1
    for setting in $2; do
        printenv "${setting%%=*}" >/dev/null || export "${setting?}"
    done
    shift 2
    exec timeout --kill-after=10 "$seconds" "$@" >"$log" 2>&1 </dev/null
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
    round=$1
    : >"$held"
    : >"$finished"
}

# run ID TRANSPORT EXPECTED COMMAND...
run() {
    id=$1 transport=$2 expected=$3 seconds=$limit
    shift 3
    kept=logs/$name-$transport.settings
    [ "$transport" = nas ] && kept=/dev/null
    if [ -e "logs/$id.done" ] || [ ! -e "$kept" ]; then
        return
    fi
    start "logs/$id.log" "$(cat "$kept")" "$@"
    status=$?
    fields="\"run\": \"$id\", \"round\": $round"
    wanted='"format"'
    if [ "$status" = 0 ] && grep -Eq "$expected" "logs/$id.log"; then
        echo "logs/$id.done" >>"$finished"
    else
        [ "$status" = 0 ] && status="0, but no record of the ranks and nodes asked for"
        echo "status $status, output in logs/$id.log: $*" >&2
        printf '{%s, "problem": "status %s"}\n' "$fields" "$status" >>failures.jsonl
        failed=3
        fields="$fields, \"partial\": true"
        wanted='"benchmark": "net"|"verification": "failed"'
    fi
    grep -E "$expected" "logs/$id.log" | grep -E "$wanted" |
        sed -n "s/^[^{]*{\"format\"/{$fields, \"format\"/p" >>"$held"
}

end_round() {
    cat "$held" >>"$records" || exit 3
    xargs -r touch <"$finished"
    rm "$held" "$finished"
}

end_job() {
    exit "$failed"
}
