"""A job's own cgroup, and those above it, limit its workers."""

import pytest

from snellen.engine.workers import limits

VERSION_2 = {
    "slurm/job_7/memory.max": "2000000000",
    "slurm/job_7/step_0/memory.max": "max",
    "slurm/cpu.max": "50 100",
}
VERSION_1 = {
    "memory/slurm/job_7/memory.limit_in_bytes": "2000000000",
    "cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us": "50",
    "cpu,cpuacct/slurm/job_7/cpu.cfs_period_us": "100",
    "cpu,cpuacct/cpu.cfs_quota_us": "-1",
    "cpu,cpuacct/cpu.cfs_period_us": "100",
}


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/slurm/job_7/step_0", VERSION_2),
        ("4:memory:/slurm/job_7/step_0\n1:cpu,cpuacct:/slurm/job_7", VERSION_1),
    ],
)
def test_a_jobs_limits_are_found(tmp_path, monkeypatch, membership, files):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(limits, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    assert limits.limits_for(60, None, 4).memory == 0.8 * 2e9 / 4
    assert limits.usable_cores() == 1
