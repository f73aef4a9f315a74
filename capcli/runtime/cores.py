"""The cores that this process can really use."""

import psutil


def available_cores() -> int:
    """Physical cores, less what an affinity mask or a container's quota takes away."""
    from joblib import cpu_count

    return int(min(cpu_count(), psutil.cpu_count(logical=False) or cpu_count()))
