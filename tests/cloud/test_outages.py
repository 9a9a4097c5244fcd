import subprocess

import pytest

from tests.support import ROOT, missing, run_python


@pytest.mark.slow
def test_two_hosts_outlive_outages_that_are_longer_than_every_retry(tiny_data):
    try:
        subprocess.run(["unshare", "--map-root-user", "--net", "true"], check=True)
    except (OSError, subprocess.CalledProcessError):
        missing("needs Linux's network namespaces")
    options = ["--data", tiny_data, "--hosts", 2, "--runs", 1, "--burst", 150]
    output = run_python("-m", "benchmarks.outages", *options, cwd=ROOT)
    assert "exit codes 75" in output and "1 of 1 runs ended bit-identical" in output
