"""Turn a crop path into a filter graph for FFmpeg, which then does the cropping and encoding.

    streamsal retarget talk.mp4 --aspect 9:16 --crops crops.jsonl
    ffmpeg -i talk.mp4 -vf "$(python examples/ffmpeg_crop.py crops.jsonl)" -c:a copy short.mp4

After `--start TIME`, give FFmpeg `-ss TIME` before `-i`.
FFmpeg crops at whole pixels and one size, so this suits `crop` with no zoom, and slow pans will step.
"""

import json
import sys
from pathlib import Path

windows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
start = windows[0]["time"]
# Each command comes a millisecond early, so that rounding cannot make it miss its frame.
commands = [
    f"{max(one['time'] - start - 0.001, 0):.3f} crop x {one['x']:.0f}, crop y {one['y']:.0f};"
    for one in windows
]
Path("crop.cmd").write_text("\n".join(commands))
print(f"setpts=PTS-STARTPTS,sendcmd=f=crop.cmd,crop={windows[0]['w']:.0f}:{windows[0]['h']:.0f}:exact=1")
