import math

import pytest

from app.limits import cgroup_cores, cgroup_memory
from app.settings import Settings
from app.storage.postgres import connect_arguments

GB = 10**9
MACHINES = {
    "systemd": (
        "0::/system.slice/covey.service",
        {
            "system.slice/memory.max": 4 * GB,
            "system.slice/cpu.max": "max 100000",
            "system.slice/covey.service/memory.max": "max",
            "system.slice/covey.service/cpu.max": "150000 100000",
            "system.slice/other.service/memory.max": GB,
        },
        (4 * GB, 1.5),
    ),
    "container": ("0::/", {"memory.max": GB, "cpu.max": "50000 100000"}, (GB, 0.5)),
    "version 1": (
        "5:memory:/jobs/7\n4:cpu,cpuacct:/docker/unseen\n1:name=systemd:/x",
        {
            "memory/memory.limit_in_bytes": 2**63 - 4096,
            "memory/jobs/7/memory.limit_in_bytes": 2 * GB,
            "cpu/cpu.cfs_quota_us": 200_000,
            "cpu/cpu.cfs_period_us": 100_000,
        },
        (2 * GB, 2),
    ),
    "no control groups": (None, {}, (math.inf, math.inf)),
}


@pytest.mark.parametrize("machine", MACHINES)
def test_the_limits_are_the_tightest_of_the_processs_group_and_those_above(tmp_path, machine):
    groups, limits, expected = MACHINES[machine]
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in (files | {"proc/self/cgroup": groups} if groups else {}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert (cgroup_memory(tmp_path), cgroup_cores(tmp_path)) == expected


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgres://u:p%40#s@h/d", {"user": "u", "password": "p@#s", "host": "h", "dbname": "d"}),
        ("postgresql+psycopg://a:1,b/d", {"host": "a,b", "port": "1,"}),
        ("postgresql://[::1]:5/d?connect_timeout=9", {"host": "::1", "connect_timeout": "9"}),
        ("postgresql:///d?host=a:1&host=b:2", {"host": "a,b", "port": "1,2"}),
        ("postgresql:///d?host=/run/pg&port=6", {"host": "/run/pg", "port": "6"}),
    ],
)
def test_each_form_of_a_database_url_is_read(url, expected):
    assert connect_arguments(Settings(database_url=url)).items() >= expected.items()
