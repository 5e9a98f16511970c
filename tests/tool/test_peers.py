"""`ftbench library`, which times the library beside its peers."""

import json

import pytest
from ftbench.commands.library.cases import FASTEST, Case, mean_lead
from ftbench.commands.library.race import verified
from ftbench.commands.library.shapes import FAMILIES, TYPES, Shape, sampled, sampled_lengths
from ftbench.errors import UserError
from ftbench.records.types import Timing
from support.samples import read


def timing(library, *seconds):
    return Timing(library, "", "", 0.1, 0.0, list(seconds))


def test_lead_is_over_the_fastest_way_of_the_fastest_peer():
    peers = [timing("fftw-mpi", 9, 9, 9), timing("fftw-mpi", 4, 8, 6), timing("mkl", 7, 7, 7)]
    peers.append(timing("drop-in", 2, 2, 2))  # which is ours
    cases = [
        Case(Shape((32,) * 3, "real"), [timing("ftbench", 1, 2, 1.5), *peers]),
        Case(Shape((64,) * 3, "real"), [timing("ftbench", 6, 6, 6), timing("mkl", 6, 6, 6)]),
    ]
    assert cases[0].lead_over(FASTEST).median == pytest.approx(4)
    assert (mean_lead(cases, FASTEST), mean_lead(cases, "fftw-mpi")) == pytest.approx((2, 4))


@pytest.mark.parametrize("error", [None, 3.0])
def test_wrong_result_is_never_ranked(error, capsys):
    ours, peer = timing("ftbench", 2), timing("mkl", 1)
    shape = Shape((8, 8, 8), "real")
    assert verified(Case(shape, [ours, peer._replace(error=error)])).timings == [ours]
    assert "mkl is wrong at 8^3 real" in capsys.readouterr().err
    with pytest.raises(UserError, match="ftbench is wrong"):
        verified(Case(shape, [ours._replace(error=error), peer]))


def test_sample_is_seeded_and_covers_the_smooth_lengths():
    smooth = {
        2**a * 3**b * 5**c * 7**d
        for a in range(10)
        for b in range(6)
        for c in range(4)
        for d in range(4)
    }
    assert sampled_lengths(1000, 1) == sorted(n for n in smooth if 32 <= n <= 512)
    assert sampled_lengths(5, 1) == sampled_lengths(5, 1) != sampled_lengths(5, 2)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_larger_sample_begins_with_the_smaller_one(family):
    few, many, other = (sampled(family, n, seed, TYPES, 2) for n, seed in ((3, 1), (9, 1), (3, 2)))
    assert few == many[:3] != other


def test_races_each_family(build, tool, tmp_path):
    build.program("ft-fftw-mpi")
    words = ["--family", "small,Threads,transposes", "--sample", 1, "--seed", 39, "--rounds", 1]
    result = tool("library", *words, "--out", "race")
    assert result.returncode == 0, result.stderr
    cases = json.loads((tmp_path / "race/library.json").read_text())["cases"]
    assert [(case["family"], case["threads"], case["kind"]) for case in cases] == [
        ("small", 1, "dft"),
        ("threads", 2, "dft"),
        ("transposes", 1, "none"),
    ]
    assert all({t["library"] for t in case["timings"]} >= {"ftbench", "fftw-mpi"} for case in cases)
    assert [record["ranks"] for record in read(tmp_path / "race/records.jsonl")] == [2, 1, 2]
    assert "threads: Against the fastest peer" in result.stdout


@pytest.mark.parametrize("layout", ["transposed", "natural", "bricks"])
def test_races_the_installed_peers(build, tool, tmp_path, layout):
    build.program("ft-fftw-mpi")
    words = ["--lengths", 6, "--type", "real", "--layout", layout, "--rounds", 2]
    result = tool("library", *words, "--peers", "FFTW-MPI,ducc", "--drop-in", "--out", "race")
    assert result.returncode == 0, result.stderr
    (case,) = json.loads((tmp_path / "race/library.json").read_text())["cases"]
    libraries = {entry["library"] for entry in case["timings"]} - {"ducc"}
    assert libraries == ({"ftbench"} if layout == "bricks" else {"ftbench", "fftw-mpi", "drop-in"})
    assert all(entry["error"] < 1e-14 and len(entry["seconds"]) == 2 for entry in case["timings"])
    assert (tmp_path / "race/library.png").exists() == (layout != "bricks")
    assert ("the drop-in is left out" in result.stderr) == (layout == "bricks")
    assert ("Vectors of fftw-mpi: " in result.stdout) == (layout != "bricks")
    again = tool("library", *words, "--peers", "FFTW-MPI,ducc", "--drop-in", "--out", "race")
    assert (again.stdout, len(read(tmp_path / "race/records.jsonl"))) == (result.stdout, 1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--peers", "ftw"], "ftw"),
        (["--family", "wall"], "walls"),
        (["--family", "walls", "--lengths", "8"], "--lengths gives cubes"),
        (["--family", "walls", "--type", "complex"], "needs a real field"),
        (["--family", "threads", "--ranks", "1"], "needs several ranks"),
        (["--lengths", "99999"], "up to 16384"),
        (["--lengths", "6", "--set", "algorithm=fast"], "algorithm"),
        (["--lengths", "6", "--set", "bogus=1"], "error: there is no option 'bogus'\n"),
        (["--set", "kinds=dct2,dct2,dct2"], "--family walls"),
        (["--set", "order=natural"], "--layout"),
        (["--set", "precision=single"], "double precision"),
    ],
)
def test_bad_input_is_named(build, tool, words, cause):
    build.program("ft-mpi")
    result = tool("library", *words, "--out", "race")
    assert result.returncode == 2, result.stderr
    assert cause in result.stderr, result.stderr
