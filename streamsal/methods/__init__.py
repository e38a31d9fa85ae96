"""The saliency methods, behind one small protocol."""

from streamsal.methods.pisa import FPisa, Pisa
from streamsal.methods.protocol import Method
from streamsal.methods.sbd import Sbd
from streamsal.options import MethodName, require_choice

__all__ = ["METHODS", "FPisa", "Method", "Pisa", "Sbd", "chosen_method"]

METHODS: dict[str, Method] = {"fpisa": FPisa(), "pisa": Pisa(), "sbd": Sbd()}


def chosen_method(method: str | Method) -> Method:
    """The method of that name, or the caller's own."""
    if isinstance(method, Method) and not isinstance(method, type):
        return method
    require_choice("method", method, MethodName)
    return METHODS[str(method)]
