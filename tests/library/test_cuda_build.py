"""The CUDA layer compiles and links against NVIDIA's own packages, which needs no GPU."""

import re
import sys

import pytest
from support.programs import PATIENCE, ROOT, run


def lay_out_as_the_hpc_sdk(toolkit, sdk):
    for source, name in (("include", "include"), ("lib", "lib64")):
        for part in ("cuda", "math_libs"):
            folder = sdk / part / "13.0" / name
            folder.mkdir(parents=True)
            (sdk / part / name).symlink_to(folder)
            for path in (toolkit / source).iterdir():
                if ("cufft" in path.name) == (part == "math_libs"):
                    (folder / path.name).symlink_to(path)


@pytest.mark.slow
def test_cuda_builds_against_nvidias_packages(build, tmp_path):
    packages = build.folder / "cuda-packages"
    if not packages.exists():
        names = [
            f"nvidia-{name}"
            for name in ("cufft==12.*", "cuda-runtime==13.*", "cuda-nvrtc==13.*", "cuda-crt==13.*")
        ]
        result = run(
            [sys.executable, "-m", "pip", "install", "--target", packages, *names], **PATIENCE
        )
        assert result.returncode == 0, result.stderr
    sdk = tmp_path / "hpc_sdk"
    lay_out_as_the_hpc_sdk(packages / "nvidia/cu13", sdk)
    for prefix in (packages / "nvidia/cu13", sdk, sdk / "cuda"):
        result = run(["make", "info", f"CUDA={prefix}", "NETWORKS=none"], cwd=ROOT)
        assert re.search(f"^cuda +{prefix}$", result.stdout, re.M), result.stderr
    targets = [tmp_path / "bin/ft-mpi", tmp_path / "test/cuda_check"]
    settings = [
        f"BUILD={tmp_path}",
        f"CUDA={sdk}/cuda/13.0",
        "OPENCL=no",
        "CFLAGS=-O0",
        "WERROR=yes",
    ]
    result = run(["make", "-j2", *settings, f"MPICC={build.mpicc}", *targets], cwd=ROOT, **PATIENCE)
    assert result.returncode == 0, result.stderr
    result = run([targets[1]])
    assert result.returncode == 0, result.stderr
    result = run([targets[0], "--class", "S", "--device", "cuda"], **PATIENCE)
    if "no CUDA device" in result.stderr:
        assert result.returncode == 3
    else:
        assert "= SUCCESSFUL" in result.stdout, result.stderr
