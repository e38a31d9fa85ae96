"""CVAT for video 1.1: box tracks in XML. Frames count from 0."""

from xml.sax.saxutils import escape, quoteattr

from streamsal.sinks.annotations.base import KeyframedFormat
from streamsal.sinks.text import printable
from streamsal.sources.description import Ending
from streamsal.tracking.frame import Frame
from streamsal.tracking.keyframes import Keyframe


class Cvat(KeyframedFormat):
    """CVAT shows the stored pixels, whatever their shape and the container's crop."""

    _size = (0, 0)

    def add(self, frame: Frame) -> None:
        placement = frame.source.placement
        self._size = self._size if any(self._size) else placement.stored_size
        self.tracks.add(
            frame.index, frame.time, {one.id: placement.stored_box(one.box) for one in frame.objects}
        )

    def finish(self, ending: Ending) -> None:
        width, height = self._size
        name = escape(printable(self.video_name))
        self.file.write(f"""<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <name>{name}</name>
      <size>{self.frame_count}</size>
      <mode>interpolation</mode>
      <start_frame>0</start_frame>
      <stop_frame>{self.frame_count - 1}</stop_frame>
      <labels><label><name>{escape(self.label)}</name><attributes></attributes></label></labels>
      <original_size><width>{width}</width><height>{height}</height></original_size>
    </task>
    <source>{name}</source>
  </meta>
""")
        for identity, keyframes in self.tracks.finish():
            self.file.write(f'  <track id="{identity}" label={quoteattr(self.label)} source="auto">\n')
            for key in keyframes:
                self._write_box(key, outside=False)
                # CVAT shows a box until it is marked outside, and refuses a frame past the video's end.
                if key.last and not (ending.exhausted and key.frame + 1 == self.frame_count):
                    self._write_box(key._replace(frame=key.frame + 1), outside=True)
            self.file.write("  </track>\n")
        self.file.write("</annotations>\n")

    def _write_box(self, key: Keyframe, *, outside: bool) -> None:
        left, top, right, bottom = key.edges
        self.file.write(
            f'    <box frame="{key.frame}" keyframe="1" outside="{outside:d}" occluded="0" '
            f'xtl="{left}" ytl="{top}" xbr="{right}" ybr="{bottom}" z_order="0"></box>\n'
        )
