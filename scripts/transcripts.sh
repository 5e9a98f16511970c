#!/bin/sh
# transcripts.sh BIN FOLDER: runs the commands whose output the manual shows, and keeps that output.
set -eu
examples=$PWD/examples
mkdir -p "$2/build"
ln -sfn "$(realpath "$1")" "$2/build/bin"
build=$(realpath "$1/..")
cd "$2"

# transcript NAME STATUS COMMAND...
transcript() {
    name=$1 expected=$2 status=0
    shift 2
    [ ! -e "$name.txt" ] || return 0
    "$@" >"$name.whole" || status=$?
    [ "$status" = "$expected" ] || { echo "$*: ended with status $status" >&2 && exit 1; }
    sed "s|$build/|…/build/|g" "$name.whole" >"$name.txt"
}

transcript verdict 0 build/bin/ftbench compare --quick --budget 140s --out build/class-a
transcript doctor 0 build/bin/ftbench doctor --cluster 2 --link 2gbit --transport mpi,rma,upc-udp
transcript flood 0 mpirun -np 2 build/bin/net-mpi --test flood --sizes 4K,512K

build/bin/ftbench sweep "$examples/baseline.toml" --out build/accepted
transcript check 4 env OMPI_MCA_btl=tcp,self \
    build/bin/ftbench check --baseline build/accepted --out build/today

mpicc -O2 "$examples/heat.c" -lfftw3_mpi -lfftw3 -lm -o heat
transcript application 0 \
    build/bin/ftbench compare --application './heat 128 100' --budget 2min --out heat-on-drop-in
