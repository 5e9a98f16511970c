#!/bin/sh
# Starts the Python tool from a build or an installation, for the programs beside this script.
# Make fills in the words between @ signs.
FTBENCH_BIN=$(dirname "$(readlink -f "$0")")
python=$FTBENCH_BIN/../venv/bin/python
[ -x "$python" ] || python='@PYTHON@'
package=$FTBENCH_BIN/../lib/ftbench
if [ -d "$package/ftbench" ]; then package=$package:$package-tool; else package='@SOURCE@'; fi
export FTBENCH_BIN PYTHONPATH="$package${PYTHONPATH:+:$PYTHONPATH}" PYTHONSAFEPATH=1
exec "$python" -m ftbench "$@"
