#!/bin/sh
# Measures results/ again. It works in a staging folder, where an interrupted run resumes, and
# replaces the old set only when the new one is whole.
set -eu
ftbench=$1
stage=$2
bin=$(dirname "$ftbench")
ft=$stage/ft
: "${NAS_FT:?set it to the folder of the NAS program ft.C.x}"

"$ftbench" compare --class C --ranks 2 --no-micro --budget 12min --out "$stage/class-c" \
    --transport mpi,upc-smp --algorithm exchange,slabs,pencils
"$ftbench" compare --class B --ranks 2 --no-micro --budget 5min --out "$stage/class-b" \
    --transport mpi,upc-udp --algorithm exchange,slabs --cluster 2 --link 4gbit
"$ftbench" compare --class A --ranks 2 --no-micro --budget 3min --out "$ft" \
    --transport mpi,rma,shmem,gasnet-smp,upc-smp
"$ftbench" compare --class A --ranks 2 --no-micro --budget 3min --out "$ft" \
    --transport mpi,rma,upc-udp --cluster 2 --link 2gbit --timeout 30
for sweep in results/sweeps/*.toml; do
    "$ftbench" sweep "$sweep" --out "$ft"
done

mkdir -p "$stage/model"
"$(dirname "$0")/judge-model.sh" "$ftbench" "$stage/model" >"$stage/model/errors.txt"
[ -e "$stage/library/library.png" ] || "$ftbench" library --lengths 16,32,64,100,128,256 \
    --peers fftw-mpi --drop-in --out "$stage/library"
[ -e "$stage/sample/library.png" ] || "$ftbench" library --sample 8 --rounds 6 \
    --peers fftw-mpi,mkl,ducc --out "$stage/sample"
[ -e "$stage/families/library.png" ] || "$ftbench" library --seed 2 --rounds 6 --peers fftw-mpi \
    --family small,transposes,2d,components,walls,primes,threads --out "$stage/families"
[ -e "$stage/large/library.png" ] || "$ftbench" library --lengths 512 --type complex --rounds 6 \
    --peers fftw-mpi,mkl,ducc --out "$stage/large"
[ -e "$stage/natural/library.png" ] || "$ftbench" library --lengths 256 --layout natural \
    --peers fftw-mpi --out "$stage/natural"
"$bin/kernelbench" --data memory --lengths 64,256,384,512,1024,2048 >"$stage/kernels.txt"
"$(dirname "$0")/transcripts.sh" "$bin" "$stage/transcripts"
"$ftbench" report "$ft" --figures 200

rm -rf results/figures results/machines results/transcripts
mkdir results/figures results/machines results/transcripts
cp "$ft/records.jsonl" "$stage/library/library.json" "$stage/kernels.txt" results/
cp "$stage"/transcripts/*.txt results/transcripts
cp "$stage"/model/*.toml "$stage/model/errors.txt" results/machines
for name in class-b class-c; do
    mkdir -p "results/$name"
    cp "$stage/$name/records.jsonl" "results/$name"
done
for name in sample families large natural; do
    cp "$stage/$name/library.json" "results/library-$name.json"
done
# Only the figures that the manual shows are kept. `ftbench report results` draws them all.
cp "$ft/figures/class-a-side-by-side-breakdown.png" results/figures/where-the-time-goes.png
cp "$ft/figures/link-rates.png" results/figures/overlap-by-link-rate.png
cp "$stage/library/library.png" results/figures/library-against-fftw.png
rm -rf "$stage"
