"""What a run says of its fabric, on cards that are made up in a sysfs of their own."""

import pytest
from support.programs import ROOT, run, words_of
from support.samples import ft_record, launches, write

PAYLOAD = 9_000_000
INFINIBAND = {"counters/port_xmit_data": 250_000, "counters/port_rcv_data": 250_000}
EFA = {"hw_counters/tx_bytes": 10**6, "hw_counters/rx_bytes": 10**6}
# Each card's name, driver and counters. Its place here is the number of its device file.
CARDS = {
    "mlx": ("mlx5_0", "mlx5_core", INFINIBAND | {"hw_counters/rx_write_requests": 70}),
    "mlx, no writes": ("mlx5_1", "mlx5_core", INFINIBAND | {"hw_counters/rx_write_requests": 0}),
    "idle": ("mlx5_2", "mlx5_core", dict.fromkeys(INFINIBAND, 9)),
    "full counters": ("mlx4_0", "mlx4_core", dict.fromkeys(INFINIBAND, 2**32 - 1)),
    "real, misnamed": ("rxe7", "mlx5_core", INFINIBAND),
    "software": ("soft0", None, {"hw_counters/sent_pkts": 900, "hw_counters/rcvd_pkts": 900}),
    "software, old kernel": ("ib0", "e1000e", {"../../parent": "eth0"}),
    "omni-path": ("hfi1_0", "hfi1", INFINIBAND),
    "efa": ("rdmap0s1", "efa", EFA | {"hw_counters/rdma_write_bytes": 10**6}),
    "efa, no writes": ("rdmap0s2", "efa", EFA | {"hw_counters/rdma_write_bytes": 0}),
    "efa, old driver": ("efa_0", "efa", EFA),
    "busy": ("mlx5_3", "mlx5_core", dict.fromkeys(INFINIBAND, PAYLOAD // 4)),
}
DEVICES = {kind: f"/dev/infiniband/uverbs{number}" for number, kind in enumerate(CARDS)}


@pytest.fixture(scope="module")
def sysfs(tmp_path_factory):
    root = tmp_path_factory.mktemp("sys")
    for number, (name, driver, counters) in enumerate(CARDS.values()):
        card = root / "class/infiniband" / name
        (card / "ports/1").mkdir(parents=True)
        files = {card / "ports/1" / file: count for file, count in counters.items()}
        files[root / f"class/infiniband_verbs/uverbs{number}/ibdev"] = name
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        if driver:
            (card / "device").mkdir()
            (card / "device/driver").symlink_to(f"../../../bus/pci/drivers/{driver}")
    return root


def fabric(build, sysfs, ranks, where="across", sides="one-sided"):
    """A rank is a kind of card or a device file, and perhaps the bytes that it got by TCP."""
    pairs = [rank if isinstance(rank, tuple) else (rank, 0) for rank in ranks]
    words = [f"{DEVICES.get(device, device)},{tcp}" for device, tcp in pairs]
    return run([build.folder / "test/fabric_test", sysfs, PAYLOAD, where, sides, *words]).stdout


@pytest.mark.parametrize(
    ("card", "expected"),
    [
        ("mlx", "verbs (mlx5_0), RDMA"),
        ("mlx, no writes", "verbs (mlx5_1), RDMA unknown"),
        ("idle", "unknown, RDMA unknown"),
        ("full counters", "verbs (mlx4_0), RDMA"),
        ("real, misnamed", "verbs (rxe7), RDMA"),
        ("software", "verbs (soft0), RDMA in software"),
        ("software, old kernel", "verbs (ib0), RDMA in software"),
        ("omni-path", "verbs (hfi1_0), not RDMA, emulated"),
        ("/dev/hfi1_0", "opa (hfi1_0), not RDMA, emulated"),
        ("efa", "efa (rdmap0s1), RDMA"),
        ("efa, no writes", "efa (rdmap0s2), not RDMA, emulated"),
        ("efa, old driver", "efa (efa_0), RDMA unknown"),
        ("/dev/cxi0", "cxi (cxi0), RDMA"),
        ("/dev/infiniband/rdma_cm", "unknown, RDMA unknown"),
    ],
)
def test_cards_between_nodes(build, sysfs, card, expected):
    assert fabric(build, sysfs, [card] * 9) == f"{expected}\n"


def test_two_sided_messages_need_no_writes(build, sysfs):
    text = fabric(build, sysfs, ["mlx, no writes"] * 9, sides="two-sided")
    assert text == "verbs (mlx5_1), RDMA\n"


@pytest.mark.parametrize(
    ("ranks", "expected"),
    [
        (
            [("mlx", PAYLOAD // 72)] * 8 + [("idle", PAYLOAD // 9)],
            "tcp (eth0) on some nodes, not RDMA, emulated",
        ),
        (["mlx"] * 8 + ["software"], "verbs (soft0) on some nodes, RDMA in software"),
        (["mlx"] * 8 + ["/dev/null"], "unknown on some nodes, RDMA unknown"),
        ([("mlx", PAYLOAD // 9)] * 9, "tcp (eth0), not RDMA, emulated"),
        (["mlx, no writes", "mlx"] + ["idle"] * 7, "verbs (mlx5_1), RDMA"),  # one pair's test
    ],
)
def test_every_rank_counts(build, sysfs, ranks, expected):
    assert fabric(build, sysfs, ranks) == f"{expected}\n"


@pytest.mark.parametrize(
    ("card", "expected"),
    [("busy", "verbs (mlx5_3), RDMA"), ("idle", "shared memory, not RDMA")],
)
def test_within_a_node_the_counters_tell(build, sysfs, card, expected):
    assert fabric(build, sysfs, [card] * 4, where="within") == f"{expected}\n"


@pytest.mark.parametrize(
    ("seen", "nodes", "expected"),
    [
        ({"rdma": False, "software": True}, 2, "The RDMA card is only software"),
        ({"rdma": None}, 2, "not known whether this network moved the data by RDMA"),
        ({"rdma": False, "mixed": True}, 2, "Some nodes had a slower fabric"),
        ({"rdma": True}, 1, "2 ranks, verbs within one node"),
    ],
)
def test_verdict_says_what_the_fabric_was(tool, tmp_path, seen, nodes, expected):
    changes = {
        "fabric": {"provider": "verbs", "device": "card0"} | seen,
        "environment": ft_record("mpi", "", 4)["environment"] | {"nodes": nodes},
    }
    records = [r for name in ("mpi", "rma") for r in launches(name, "slabs", 5, 1, **changes)]
    result = tool("report", write(tmp_path / "out", records), "--figures", 0)
    assert expected in words_of(result.stdout)


@pytest.mark.parametrize(
    ("has_rails", "users", "expected"), [(1, None, "1"), (1, "0", "0"), (0, None, "unset")]
)
def test_puts_are_fenced_where_gasnet_can(tmp_path, has_rails, users, expected):
    (tmp_path / "main.c").write_text(
        "#include <stdio.h>\n#include <stdlib.h>\n"
        + "int gasnetc_use_fenced_puts;\n" * has_rails
        + 'int main(void) { char *set = getenv("GASNET_USE_FENCED_PUTS");'
        + 'return puts(set ? set : "unset") < 0; }'
    )
    assert run(["cc", "main.c", ROOT / "gasnet/fenced_puts.c"], cwd=tmp_path).returncode == 0
    env = {"GASNET_USE_FENCED_PUTS": users} if users else {}
    assert run([tmp_path / "a.out"], env).stdout == f"{expected}\n"
