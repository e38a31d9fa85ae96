"""The windows that an edited crop path asks for. Keyframes count within their own shot only."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from streamsal.errors import SourceError
from streamsal.image.picture import Box
from streamsal.kernels.arrays import Doubles
from streamsal.limits import TIME_TOLERANCE
from streamsal.reframing.framing import Framing
from streamsal.reframing.path_file import Keyframes, read_keyframes
from streamsal.reframing.survey import SurveyedShot
from streamsal.settings import ReadSettings
from streamsal.sources.description import SourceInfo

_REACH = 60
"""Seconds. When only a part is rendered, keyframes that are further outside it are left out."""


class EditedPath:
    def __init__(self, path: Path) -> None:
        self._path, self._keys = path, read_keyframes(path)
        self._whole_to_the_end = True

    def fit_to(self, source: SourceInfo) -> None:
        """Scale a path that was made on a smaller or larger copy. A line with no size goes by the others."""
        keys, self._source, own = self._keys, source, np.array([source.width, source.height])
        sized = ~np.isnan(keys["size"][:, 0])
        self._sized = sized.any()
        keys["size"][~sized] = keys["size"][sized][0] if self._sized else own
        scales = own / keys["size"]
        for key in keys[np.abs(np.log(scales[:, 0] / scales[:, 1])) > 0.02][:1]:
            made_for = "x".join(f"{side:g}" for side in key["size"])
            raise self._error(
                key, f"it was made for {made_for}, which has another shape than {own[0]}x{own[1]}"
            )
        keys["windows"] *= np.tile(scales, 2)[:, None]
        # A copy may have another frame rate, and then only the times hold.
        slips = np.abs(keys["frame"] / float(source.rate) - keys["time"]) * float(source.rate)
        if (scales != 1).any() and (slips > 1).mean() > 0.5:
            keys["frame"][~np.isnan(keys["time"])] = np.nan
        self._keys = self._in_order(keys)

    def _error(self, key: np.void, problem: str) -> SourceError:
        return SourceError(f"{self._path}, line {key['line']:.0f}: {problem}.")

    def _in_order(self, keys: Keyframes) -> Keyframes:
        keys = keys[np.argsort(keys["frame"], kind="stable")]
        earlier, later = keys[:-1], keys[1:]
        differ = (np.nan_to_num(earlier["windows"] - later["windows"]) != 0).any(axis=(1, 2))
        for key in later[(earlier["frame"] == later["frame"]) & differ][:1]:
            raise self._error(key, f"frame {key['frame']:g} already has another window")
        return keys

    @property
    def aspect(self) -> float | None:
        """The shape that most of its windows give, if any has both sides."""
        sides = self._keys["windows"][..., 2:]
        aspects = sides[:, 0, 0] / (sides[:, 0, 1] * np.where(self._keys["stacked"] == 1, 2, 1))
        return None if np.isnan(aspects).all() else float(np.nanquantile(aspects, 0.5, method="lower"))

    @property
    def own_content(self) -> Box | None:
        """The size of its windows, which the result takes unless they close in or are only partly given."""
        windows, source = self._keys["windows"][:, 0], self._source
        offsets = np.abs(windows[:, :2] + windows[:, 2:] / 2 - (source.width / 2, source.height / 2))
        spanning = (offsets.max(axis=0) <= 1).any() and not self._keys["stacked"].any()
        if np.isnan(windows).any() or (self._sized and not spanning):
            return None
        return Box(0, 0, *(round(side) for side in np.median(windows[:, 2:], axis=0)))

    @property
    def is_explicit(self) -> bool:
        """Every line names its frame, and gives its whole windows."""
        keys = self._keys
        given = ~np.isnan(keys["windows"]).any(axis=2)
        return bool((given[:, 0] & (given[:, 1] | (keys["stacked"] == 0)) & ~np.isnan(keys["frame"])).all())

    @property
    def has_gaps(self) -> bool:
        return bool((np.diff(self._keys["frame"]) > 1).any())

    @property
    def is_complete(self) -> bool:
        """It has a line for every frame, as far as can be told before they are read."""
        source, (first, last) = self._source, self._keys["frame"][[0, -1]]
        start = round(source.first_time * source.rate)
        covers = first <= start and last + 1 >= start + (source.expected_frames or np.inf)
        return bool(self.is_explicit and covers and not self.has_gaps)

    def framing(self, index: int) -> Framing:
        """Of an explicit path, with no regard to shots."""
        after = int(np.searchsorted(self._frames, index, "right"))
        return next(self._between(self._keys[max(after - 1, 0) : after + 1], np.array([index])))

    @cached_property
    def _frames(self) -> Doubles:
        return self._keys["frame"].copy()

    def part_to_survey(self, reading: ReadSettings) -> ReadSettings:
        """The part that is rendered, out to the keyframe on either side, which may be of the same shot."""
        source, keys = self._source, self._keys
        times = np.where(np.isnan(keys["frame"]), keys["time"], keys["frame"] / float(source.rate))
        for key in keys[np.isnan(times) & (reading.start > 0)][:1]:
            raise self._error(key, 'shots are counted from where a run begins, so with --start give a "time"')
        first, limited = reading.start, reading.duration or reading.max_frames
        last = first + min(reading.duration or np.inf, (reading.max_frames or np.inf) / float(source.rate))
        near = ~((times < first - _REACH) | (times > last + _REACH))
        self._keys, before, after = keys[near], times[near & (times < first)], times[near & (times >= last)]
        self._whole_to_the_end = not limited
        if not len(before) and not len(after):
            return reading
        start = max(before.max() - 1, 0) if len(before) else first
        end = (after.min() if len(after) else last) + 1
        return replace(reading, start=start, duration=end - start if limited else None, max_frames=None)

    def divided(self, shots: list[SurveyedShot], note: Callable[[str], object]) -> list[Keyframes]:
        """Each shot's keyframes, in order and with their frames."""
        keys, times = self._keys.copy(), np.concatenate([shot.profile.times for shot in shots])
        numbers, firsts = (
            np.concatenate([shot.numbers for shot in shots]),
            np.array([shot.numbers[0] for shot in shots]),
        )
        by_time = np.isnan(keys["frame"]) & ~np.isnan(keys["time"])
        beyond = (keys["time"][by_time] - np.clip(keys["time"][by_time], times[0], times[-1])) * float(
            self._source.rate
        )
        showing = np.maximum(np.searchsorted(times, keys["time"][by_time] + float(TIME_TOLERANCE)) - 1, 0)
        keys["frame"][by_time] = numbers[showing] + np.trunc(beyond)
        by_shot = np.isnan(keys["frame"])
        keys["frame"][by_shot] = np.r_[firsts, np.inf][
            np.clip(keys["shot"][by_shot] - 1, -1, len(shots)).astype(int)
        ]
        late = keys["frame"] > numbers[-1] + max(float(self._source.rate), 1)
        for key in keys[late & (self._whole_to_the_end or np.isinf(keys["frame"]))][:1]:
            note(str(self._error(key, "the video has no such frame, time or shot")))
        keys = keys[~late]
        # Two times of a faster copy may fall on one frame.
        timed = by_time[~late]
        keys = self._in_order(
            np.r_[keys[~timed], keys[timed][np.unique(keys["frame"][timed], return_index=True)[1]]]
        )
        return np.split(keys, np.searchsorted(keys["frame"], firsts[1:]))

    def mended(self, keys: Keyframes, shot: SurveyedShot, automatic: Iterable[Framing]) -> Iterator[Framing]:
        """A field stays as the line before had it. One that no line of the shot gives stays automatic."""
        numbers, keys = np.array(shot.numbers), keys.copy()
        planned = np.array([[one[:4], (one.second or [np.nan] * 4)[:4]] for one in automatic])
        never = np.isnan(keys["windows"]).all(axis=0)
        last = planned[min(int(np.searchsorted(numbers, keys["frame"][0])), len(numbers) - 1)]
        for key in keys:
            key["stacked"] = not np.isnan(last[1, 0]) if np.isnan(key["stacked"]) else key["stacked"]
            last = key["windows"] = self._filled(key["windows"], last) * [
                [1],
                [1 if key["stacked"] else np.nan],
            ]
            if key["stacked"] and np.isnan(last).any():
                raise self._error(key, 'this shot is no stack, so "second" needs all of x, y, w and h')
        return self._between(
            keys, numbers, lambda windows: self._filled(np.where(never, np.nan, windows), planned)
        )

    def _between(
        self, keys: Keyframes, numbers: Doubles, finish: Callable[[Doubles], Doubles] = np.asarray
    ) -> Iterator[Framing]:
        """Windows move evenly from key to key. A stack begins and ends at a key."""
        steps = np.interp(numbers, keys["frame"], np.arange(len(keys)))
        before, after = keys[np.floor(steps).astype(int)], keys[np.ceil(steps).astype(int)]
        share = (steps % 1 * (before["stacked"] == after["stacked"]))[:, None, None]
        moved = before["windows"] + share * np.nan_to_num(after["windows"] - before["windows"])
        for (first, second), stacked in zip(finish(moved).tolist(), before["stacked"], strict=True):
            yield self._inside(*first)._replace(second=self._inside(*second) if stacked else None)

    def _inside(self, x: float, y: float, across: float, down: float) -> Framing:
        """The window, moved and shrunk as needed to lie within the frame."""
        width, height = self._source.width, self._source.height
        scale = min(width / across, height / down, 1)
        across, down = across * scale, down * scale
        return Framing(min(max(x, 0), width - across), min(max(y, 0), height - down), across, down)

    def _filled(self, given: Doubles, known: Doubles) -> Doubles:
        """Windows of which some fields are given. Others keep the shape and middle of the `known` ones."""
        scales = np.nan_to_num(given[..., :1:-1] / known[..., :1:-1], nan=1)
        in_shape = np.minimum(known[..., 2:] * scales, (self._source.width, self._source.height))
        size = np.where(np.isnan(given[..., 2:]), in_shape, given[..., 2:])
        corner = np.where(
            np.isnan(given[..., :2]), known[..., :2] + (known[..., 2:] - size) / 2, given[..., :2]
        )
        return np.concatenate([corner, size], axis=-1)
