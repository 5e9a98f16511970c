#!/bin/sh
# Measures results/ again, from its sweep files. It works in a staging folder, where an interrupted
# run resumes, and replaces the old set only when the new one is whole.
set -eu
ftbench=$1
stage=$2
: "${NAS_FT:?set it to the folder of the NAS programs ft.A.x, ft.B.x and ft.C.x}"

"$ftbench" compare --class A --ranks 2 --no-micro --budget 6min --out "$stage"
"$ftbench" compare --class A --ranks 2 --no-micro --budget 7min --timeout 30 --cluster 2 --link 2gbit --out "$stage"
for sweep in results/*.toml; do
    "$ftbench" sweep "$sweep" --out "$stage"
done

machines=$stage/machines
"$ftbench" calibrate --force --out "$machines/shared-memory.toml"
"$ftbench" calibrate --force --link 4gbit --out "$machines/4gbit.toml"
"$ftbench" calibrate --force --cluster 2 --link 2gbit --out "$machines/private-2gbit.toml"
for machine in "$machines"/*.toml; do
    "$ftbench" model "$machine" --check "$stage"
done >"$stage/model-errors.txt"

rm -rf "$stage/simulated" "$stage/figures"
"$ftbench" simulate "$machines/4gbit.toml" --class B --iterations 3 --out "$stage/simulated"
"$ftbench" report "$stage" --figures 200

rm -rf results/figures results/machines results/simulated
for name in records.jsonl ft.csv net.csv scaling.csv verdict.json model-errors.txt machines simulated report.html; do
    cp -R "$stage/$name" results/
done
# The page has every figure. Only the main ones are kept in the repository.
mkdir results/figures
for figure in 'class-a-side-by-side-breakdown' 'link-rates*' 'class-[bc]-2-ranks-*' 'class-b-*-4-gbit-s-*' '*-timeline-*' imbalance strong-scaling 'microbenchmarks-*'; do
    find "$stage/figures" -name "$figure.png" -exec cp {} results/figures \;
done
rm -rf "$stage"
