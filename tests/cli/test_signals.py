"""Which signals stop a job."""

import signal

import pytest

from streamsal.cli.signals import stopping_by_signal


def test_only_a_second_signal_of_the_same_kind_interrupts():
    heard, before = [], signal.signal(signal.SIGHUP, signal.SIG_DFL)
    with stopping_by_signal(lambda: heard.append("stop")):
        for number in (signal.SIGHUP, signal.SIGHUP, signal.SIGTERM, signal.SIGINT):
            signal.raise_signal(number)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGHUP, before)
    assert len(heard) == 4


def test_under_nohup_a_hang_up_stays_ignored():
    heard, before = [], signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with stopping_by_signal(lambda: heard.append("stop")):
        signal.raise_signal(signal.SIGHUP)
    signal.signal(signal.SIGHUP, before)
    assert heard == []
