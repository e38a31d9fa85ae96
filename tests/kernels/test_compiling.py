"""How kernels are compiled and cached, and that none reads outside its arrays."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from scenes import ROOT

from streamsal.kernels.compiling import kernel


def allocating():
    return np.zeros(3).sum()


def test_a_kernel_cannot_allocate():
    with pytest.raises(numba.core.errors.NumbaError, match="zeros"):
        kernel(allocating)()


def test_a_changed_helper_is_not_served_from_the_cache():
    shutil.copytree(ROOT / "streamsal", "streamsal", ignore=shutil.ignore_patterns("__pycache__"))
    header = "from streamsal.kernels.compiling import inline, kernel\n"
    Path("streamsal/kernels/outer.py").write_text(
        f"{header}from streamsal.kernels.inner import helper\n@kernel\ndef answer(): return helper()"
    )
    program = "from streamsal.kernels.outer import answer; print(answer(), len(answer.stats.cache_hits))"
    answers = []
    for value in (1, 1, 22):
        Path("streamsal/kernels/inner.py").write_text(f"{header}@inline\ndef helper(): return {value}")
        answers.append(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert answers == [["1", "0"], ["1", "1"], ["22", "0"]]


def passes(chosen, *files, **environment):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-n0",
        "-q",
        "-k",
        chosen,
        *(ROOT / "tests" / one for one in files),
    ]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout


def test_no_kernel_leaves_its_arrays():
    """The kernels' tests and whole jobs at awkward sizes pass again with every index checked."""
    files = "kernels", "analysis/test_methods.py", "reframing/test_retarget.py", "sources/test_files.py"
    chosen = "_kernels.py or test_vectors or any_size or sizes_are_checked or a_player_shows or hdr"
    passes(chosen, *files, NUMBA_BOUNDSCHECK="1")


def test_lanes_are_picked_on_a_processor_with_no_instruction_for_it():
    passes("test_scaling or guided", "kernels/test_picture_kernels.py", NUMBA_CPU_NAME="generic")


def test_indices_are_really_checked():
    program = """
import numpy as np
from streamsal.kernels import maths
maths.extremes_and_mean(np.zeros(17, np.float32))
"""
    run = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, capture_output=True
    )
    assert b"IndexError" in run.stderr
