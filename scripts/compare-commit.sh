#!/bin/sh
# compare-commit.sh BUILD COMMIT OPTION...
# Builds COMMIT beside the working tree's build, and compares the two as configurations.
set -eu
build=$1
commit=$(git rev-parse --quiet --verify --short "$2^{commit}") || {
    echo "ftbench: error: COMMIT '$2' names no commit of this repository" >&2
    exit 2
}
shift 2
source=$build/commits/$commit
if [ ! -d "$source" ]; then
    mkdir -p "$source.part"
    git archive "$commit" | tar -x -C "$source.part"
    mv "$source.part" "$source"
fi
$MAKE -C "$source" BUILD=build all
# The same programs and options go on from their earlier launches.
programs=$(echo "$@" | cat - "$build"/bin/ft-* | cksum)
"$build/bin/ftbench" compare --no-micro --out "$source-against-${programs%% *}" \
    --configuration tree --configuration "$commit 'bin=$source/build/bin'" "$@"
