#!/bin/sh
# Starts the Python tool from a build or an installation, for the programs beside this script.
# Make fills in the words between @ signs.
FTBENCH_BIN=$(dirname "$(readlink -f "$0")")
python=$FTBENCH_BIN/../venv/bin/python
[ -x "$python" ] || python='@PYTHON@'
package=$FTBENCH_BIN/../lib/ftbench
[ -d "$package/ftbench" ] || package='@SOURCE@'
export FTBENCH_BIN
# By its path: PYTHONPATH would reach the user's own programs too.
exec "$python" "$package/ftbench/__main__.py" "$@"
