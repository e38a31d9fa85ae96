"""The saliency methods, behind one small protocol."""

from streamsal.analysis.methods.net import Net
from streamsal.analysis.methods.pisa import FPisa, Pisa
from streamsal.analysis.methods.protocol import Method
from streamsal.analysis.methods.sbd import Sbd

__all__ = ["METHODS", "FPisa", "Method", "Net", "Pisa", "Sbd", "chosen_method"]

METHODS: dict[str, Method] = {"fpisa": FPisa(), "pisa": Pisa(), "sbd": Sbd(), "net": Net()}


def chosen_method(method: str | Method) -> Method:
    """The method of that name, or the caller's own."""
    return METHODS[method] if isinstance(method, str) else method
