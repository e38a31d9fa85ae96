import faulthandler
import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from distributed import LocalCluster
from hypothesis import HealthCheck, settings

from streamsal.image.opencv import load_opencv

load_opencv()

from scenes import moving_disc, write_video  # noqa: E402
from servers import Camera, Server  # noqa: E402

from streamsal.cli import invoke  # noqa: E402

collect_ignore = [] if sys.version_info < (3, 15) else ["sinks/test_virtual_camera.py"]
"""pyvirtualcam has no wheels for newer Pythons."""

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With STREAMSAL_NO_SKIPS set, as in CI, a missing program is a failure."""
    report = yield
    if report.skipped and os.environ.get("STREAMSAL_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped: {report.longrepr}"
    return report


@pytest.hookimpl(trylast=True)
def pytest_unconfigure():
    """A thread that keeps Python from ending fails the run, and shows where it waits."""
    faulthandler.dump_traceback_later(120, exit=True, file=sys.__stderr__)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Every test works in an empty folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clip():
    """One second of a red disc that moves right."""
    return write_video(Path("clip.mp4"), moving_disc(25))


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path)
    yield server
    server.kill()


@pytest.fixture
def camera(server):
    with closing(Camera(server.url(), sound=True)) as camera:
        yield camera


@pytest.fixture
def scheduler():
    """The address of a Dask cluster within this process."""
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
    ) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process, checks its exit status and returns what it said."""

    def run(*arguments, status=0):
        capsys.readouterr()
        actual = invoke([str(argument) for argument in arguments])
        said = capsys.readouterr()
        assert actual == status, said.err
        return said.out + said.err

    return run


@pytest.fixture
def consumer():
    """Asks another project's reader, in an environment of its own since each brings another OpenCV."""
    if not (python := os.environ.get("STREAMSAL_CONSUMERS")):
        pytest.skip("needs STREAMSAL_CONSUMERS, a Python with tests/consumers.txt installed")

    def ask(*arguments):
        script = Path(__file__).with_name("consumers.py")
        return json.loads(
            subprocess.run([python, script, *arguments], stdout=subprocess.PIPE, check=True).stdout
        )

    return ask
