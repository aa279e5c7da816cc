"""The ordinal benchmark: how well Jev's scores on ordered rubrics agree with given labels."""

from camayoc._jev.bench.running import bench

__all__ = ["bench"]
