"""The toolkit's cache, checks and progress bars, for the packages that rest on this one."""

from latent_svm.runtime import (
    DEVICES,
    Cache,
    bar,
    cache_folder,
    device_name,
    digest,
    require,
    showing_progress,
    track,
)

__all__ = [
    "DEVICES",
    "Cache",
    "bar",
    "cache_folder",
    "device_name",
    "digest",
    "require",
    "showing_progress",
    "track",
]
