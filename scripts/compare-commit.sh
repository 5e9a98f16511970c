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
"$build/bin/ftbench" compare --no-micro --out "$(mktemp -d "$source-against-tree.XXXX")" \
    --configuration tree --configuration "$commit 'bin=$source/build/bin'" "$@"
