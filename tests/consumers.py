"""Other projects' readers. This runs in their environment, and answers in JSON."""

import json
import sys
from pathlib import Path

LABELLING_CONFIG = """<View>
  <Labels name="labels" toName="video"><Label value="subject"/></Labels>
  <Video name="video" value="$video" framerate="$fps"/>
  <VideoRectangle name="box" toName="video"/>
</View>"""


def datumaro(path, format):
    from datumaro import AnnotationType, Dataset

    dataset = Dataset.import_from(path, format)
    labels = dataset.categories()[AnnotationType.label]
    return sorted(
        [
            int(item.id.removeprefix("frame_")),
            box.attributes["track_id"],
            labels[box.label].name,
            list(box.get_bbox()),
        ]
        for item in dataset
        for box in item.annotations
        if not box.attributes.get("outside")
    )


def label_studio(path):
    from label_studio_sdk.label_interface import LabelInterface

    [task], interface = json.loads(Path(path).read_text()), LabelInterface(LABELLING_CONFIG)
    return {
        "task": interface.validate_task({"data": task["data"]}),
        "prediction": interface.validate_prediction(task["predictions"][0]),
    }


def supervision(format, images, annotations, *description):
    """The class names, and for each picture the box and the mask's area of each object."""
    from supervision import DetectionDataset

    dataset = getattr(DetectionDataset, f"from_{format}")(images, annotations, *description)
    return dataset.classes, {
        Path(path).name: [found.xyxy.tolist(), None if found.mask is None else found.area.tolist()]
        for path, image, found in dataset
        if image is not None
    }


def sod_metrics(maps, masks):
    import cv2
    import py_sod_metrics

    measures = py_sod_metrics.Fmeasure(), py_sod_metrics.MAE(), py_sod_metrics.Smeasure()
    for path in Path(masks).iterdir():
        for measure in measures:
            measure.step(cv2.imread(f"{maps}/{path.name}", 0), cv2.imread(str(path), 0))
    f, mae, s = (next(iter(measure.get_results().values())) for measure in measures)
    return {"max_f": f["curve"].max(), "adaptive_f": f["adp"], "mae": mae, "s_measure": s}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:]), default=float))
