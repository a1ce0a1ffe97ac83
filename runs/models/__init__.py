from runs.models.hosts import Device, Host
from runs.models.measurements import Measurement
from runs.models.raw_files import RawFile
from runs.models.runs import Origin, Run, State
from runs.models.standings import Revision, Standing
from runs.models.uploads import Upload

__all__ = [
    "Device",
    "Host",
    "Measurement",
    "Origin",
    "RawFile",
    "Revision",
    "Run",
    "Standing",
    "State",
    "Upload",
]
