"""Open a model file."""

import onnxruntime as ort

from stable_motion import model_file
from stable_motion.errors import StableMotionError
from stable_motion.files import PathLike, find, read_bytes
from stable_motion.model import Model
from stable_motion.policy import Policy


def load(path: PathLike) -> Model:
    """Open a model file, by its path or by the name of a shipped one, and verify its checksum."""
    file = find(path, "model", "models", ".onnx")
    graph, metadata = model_file.unpack(read_bytes(file, model_file.MAX_BYTES), str(file))
    try:
        model = (Policy if metadata.control else Model)(graph, metadata)
        model.start(model.goal)  # fails if the graph's inputs are not those that were described
        return model
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise StableMotionError(
            f"ONNX Runtime {ort.__version__} cannot run {file}: {error}. Try a newer onnxruntime."
        ) from None
