"""Every built-in detector. A module in `signals/` is found without being listed."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from ingest.detectors import signals
from ingest.detectors.interface import Detector


@cache
def detectors() -> dict[str, Detector]:
    modules = iter_modules(signals.__path__, f"{signals.__name__}.")
    found = (import_module(module.name).DETECTOR for module in modules)
    return {detector.name: detector for detector in found}
