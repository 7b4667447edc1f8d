"""Generated logs of a large shop, built with arrays so that 50 million lines take a minute."""

import gzip
import time

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BROWSER = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 Chrome/{}.0.{}.0 Safari/537.36"
ROBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
AGENTS = [ROBOT] * 100 + [BROWSER.format(100 + n // 50, n % 50) for n in range(1900)]
LINES_A_SECOND = 20
LINES_A_VISIT = 8
LINES_A_VISITOR = 12
LINES_A_PAGE = 50
_BLOCK = 250_000
# Each layout's header and line. What stands between two ^ is the name of a field.
LAYOUTS = {
    "combined": (
        "",
        '^ip^ - - [^clf^] "GET ^url^ HTTP/1.1" ^status^ ^size^ "^referrer^" "^agent^"',
    ),
    "with cookies": (
        "",
        '^ip^ - - [^clf^] "GET ^url^ HTTP/1.1" ^status^ ^size^ "^referrer^" "^agent^" "sid=^id^"',
    ),
    "W3C": (
        "#Fields: date time c-ip cs-method cs-uri-stem sc-status cs(Referer) cs(User-Agent)\n",
        "^spaced^ ^ip^ GET ^url^ ^status^ ^referrer^ ^plussed^",
    ),
    "AWS ALB": (
        "",
        "https ^iso^.^micro^Z app/shop/50dc ^ip^:^port^ 10.0.0.1:80 0.000 0.001 0.000 ^status^ "
        '^status^ 34 ^size^ "GET https://shop.example:443^url^ HTTP/1.1" "^agent^" - -',
    ),
    "HAProxy": (
        "",
        "Feb  6 12:14:14 lb haproxy[14389]: ^ip^:^port^ [^bare^.^milli^] in shop/one 10/0/30/69/99 "
        '^status^ ^size^ - - ---- 1/1/1/1/0 0/0 {^agent^} "GET ^url^ HTTP/1.1"',
    ),
    "nginx JSON": (
        "",
        '{"time_iso8601":"^iso^+00:00","remote_addr":"^ip^","request":"GET ^url^ HTTP/1.1",'
        '"status":^status^,"bytes":^size^,"http_referer":"^referrer^","http_user_agent":"^agent^"}',
    ),
    "Caddy JSON": (
        "",
        '{"level":"info","ts":^epoch^.^micro^,"msg":"handled request",'
        '"request":{"remote_ip":"^ip^",'
        '"remote_port":"^port^","method":"GET","host":"shop.example","uri":"^url^","headers":'
        '{"User-Agent":["^agent^"],"Accept":["*/*"],"Referer":["^referrer^"]}},"size":^size^,'
        '"status":^status^,"resp_headers":{"Server":["Caddy"]}}',
    ),
    "CSV": ("time,ip,method,url,status,agent\n", '^spaced^,^ip^,GET,^url^,^status^,"^agent^"'),
    "log_format": ("", "^clf^|^ip^|GET ^url^ HTTP/1.1|^status^|^agent^"),
}
LOG_FORMAT = "$time_local|$remote_addr|$request|$status|$http_user_agent"
_CLOCKS = {
    "clf": "%d/%b/%Y:%H:%M:%S +0000",
    "bare": "%d/%b/%Y:%H:%M:%S",
    "iso": "%Y-%m-%dT%H:%M:%S",
    "spaced": "%Y-%m-%d %H:%M:%S",
}


def write_logs(folder, lines, *, files=1, layout="combined", packed=False):
    """Rotated files, cut wherever they are full. There is a visitor for each 12 lines, and a page
    for each 50, with Zipf's law for their views. Half the lines are page views by people."""
    header, template = LAYOUTS[layout]
    draw, paths = np.random.default_rng(0), []
    for file in range(files):
        paths.append(folder / f"access.{files - file}.log{'.gz' * packed}")
        start, end = lines * file // files, lines * (file + 1) // files
        with gzip.open(paths[-1], "wb", 1) if packed else paths[-1].open("wb") as log:
            log.write(header.encode())
            for first in range(start, end, _BLOCK):
                fields = _fields(draw, np.arange(first, min(first + _BLOCK, end)), lines)
                words = f"{template}\n".split("^")
                text = _joined(*(fields[w]() if n % 2 else w for n, w in enumerate(words)))
                log.write(text.buffers()[2][: pc.sum(pc.binary_length(text)).as_py()])
    return paths


def _fields(draw, line, lines):
    size, pages = len(line), max(lines // LINES_A_PAGE, 100)
    visit = (line + draw.integers(0, 4000, size)) // LINES_A_VISIT
    visitor = _mixed(visit) % max(lines // LINES_A_VISITOR, 10)
    address, second = _mixed(visitor), 1_700_000_000 + line // LINES_A_SECOND
    # Most views stay near the visit's own part of the shop.
    near = (pages ** (_mixed(visit + 1) / 2**32)).astype(int) + draw.geometric(0.4, size)
    page = np.where(draw.random(size) < 0.7, near, pages ** draw.random(size)).astype(int)
    kind, agent = draw.random(size), _mixed(visitor + 7) % len(AGENTS)
    status, micro = np.where(draw.random(size) < 0.95, 200, 404), line % LINES_A_SECOND * 49_000
    query = pc.if_else(kind > 0.9, _joined("?ref=", draw.integers(0, 10**6, size)), "")
    url = _joined("/catalogue/product/", page, query)

    def clock(form):
        seconds = range(second[0], second[-1] + 1)
        return pa.array([time.strftime(form, time.gmtime(s)) for s in seconds]).take(
            second - second[0]
        )

    return {
        "ip": lambda: _joined(
            11 + address % 100, *(x for n in (8, 16, 24) for x in (".", address >> n & 255))
        ),
        "url": lambda: pc.if_else(kind < 0.4, _joined("/static/", page % 200, ".png"), url),
        "referrer": lambda: _joined("https://shop.example/catalogue/product/", near),
        "agent": lambda: pa.array(AGENTS).take(agent),
        "plussed": lambda: pa.array([one.replace(" ", "+") for one in AGENTS]).take(agent),
        "id": lambda: _joined(_mixed(visitor + 1), "f", visitor),
        "status": lambda: status,
        "size": lambda: _mixed(line) % 10**5,
        "port": lambda: 1024 + _mixed(line) % 60_000,
        "epoch": lambda: second,
        "micro": lambda: pc.utf8_lpad(_joined(micro), 6, "0"),
        "milli": lambda: pc.utf8_lpad(_joined(micro // 1000), 3, "0"),
        **{name: lambda form=form: clock(form) for name, form in _CLOCKS.items()},
    }


def _mixed(numbers):
    """A number below 2³² that looks random."""
    mixed = (numbers.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return (mixed >> np.uint64(32)).astype(np.int64)


def _joined(*parts):
    texts = [pa.array(p).cast(pa.string()) if isinstance(p, np.ndarray) else p for p in parts]
    return pc.binary_join_element_wise(*texts, "")
