#!/bin/sh
# The ssh of a private cluster. As with the real one, the command gets a bare environment and
# starts in the home folder, so whatever a rank needs must come through its launcher.
state=/run/ftbench
while getopts :b:c:E:e:F:i:J:l:m:o:p:S: option; do
    : "$option"
done
shift $((OPTIND - 1))
name=$(awk -v host="${1#*@}" '$1 == host || $2 == host { print $2 }' "$state/hosts")
node=$state/$name
if [ ! -f "$node/pid" ]; then
    echo "ssh: the private cluster has no node '${1:-}'" >&2
    exit 255
fi
shift
exec nsenter --target "$(cat "$node/pid")" --net --mount --uts --ipc \
    taskset --cpu-list "$(cat "$node/cpus")" \
    env -i HOME="${HOME:-/}" USER=root TMPDIR="$node/tmp" \
    PATH="$state/bin:/usr/local/bin:/usr/bin:/bin" sh -c "cd 2>/dev/null; $*"
