"""A machine file whose times can be worked out by hand."""

MACHINE = """
peak = "10 Gflop/s"
memory_bandwidth = "1000 GB/s"
cache = "1 MiB"
link_bandwidth = "4 Gbit/s"
latency = "0 us"
topology = "shared"
year = 2020
"""
GRID = (512, 256, 256)
# Class B on 2 ranks, per transform: 17 and 8 levels of 5 flops, and half the array on the link.
FIRST, LAST, WIRE = 5 * 17 * 2**24 / 1e10, 5 * 8 * 2**24 / 1e10, 2**28 / 5e8


def machine_file(tmp_path, text=MACHINE):
    (tmp_path / "machine.toml").write_text(text)
    return str(tmp_path / "machine.toml")
