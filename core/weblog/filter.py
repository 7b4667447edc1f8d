"""Step 1: which requests are views of a page."""

import numpy as np

from veilflow.core.arrays import Bools
from veilflow.core.weblog.columns import Column
from veilflow.core.weblog.requests import Requests

NOT_MODIFIED = 304
STATIC_ENDINGS = (
    "css js mjs map wasm webmanifest "
    "apng avif bmp gif ico jpeg jpg png svg tif tiff webp xbm "
    "eot otf ttf woff woff2 "
    "avi flv m3u8 m4a m4s mov mp3 mp4 mpeg mpg ogg swf wav webm"
)
_STATIC = rf"(?i)^[^?]*(\.({STATIC_ENDINGS.replace(' ', '|')})|/robots\.txt)($|[?;# ])"


def other_method(requests: Requests) -> Bools:
    return ~requests.method.matches("(?i)^GET$")


def failed(requests: Requests) -> Bools:
    """Errors and redirects. A page shown from the browser's cache was still viewed."""
    viewed: Bools = (requests.status // 100 == 2) | (requests.status == NOT_MODIFIED)
    return np.logical_not(viewed)


def static(target: Column) -> Bools:
    """Files that a browser fetches by itself as parts of a page."""
    return target.matches(_STATIC)
