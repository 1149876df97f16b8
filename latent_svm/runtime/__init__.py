"""What a running program needs of its machine: a cache, optional libraries, progress bars."""

from latent_svm.errors import InputError as InputError
from latent_svm.runtime.cache import Cache as Cache
from latent_svm.runtime.cache import cache_folder as cache_folder
from latent_svm.runtime.cache import digest as digest
from latent_svm.runtime.installed import DEVICES as DEVICES
from latent_svm.runtime.installed import device_name as device_name
from latent_svm.runtime.installed import require as require
from latent_svm.runtime.progress import bar as bar
from latent_svm.runtime.progress import showing_progress as showing_progress
from latent_svm.runtime.progress import track as track
