"""The page's files, with the installer's brand and languages."""

from functools import partial
from pathlib import Path

from aiohttp import web

from ..errors import InputError
from ..layout.branding import Branding
from .endpoint import to_json
from .translations import load_languages

LARGEST_LOGO_BYTES = 512 * 1024

_PAGE = Path(__file__).with_name("page")
_IMAGE_TYPES = {
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".webp": "image/webp",
}
_TYPES = _IMAGE_TYPES | {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
}
# Drawing programs put styles into an SVG. It may have those, but runs no script and loads nothing.
_LOGO_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"


def page_routes(branding: Branding) -> list[web.RouteDef]:
    """The files are read now, so that no request names a path on disk. Raises InputError for a bad one."""
    languages = load_languages(branding.languages)
    brand = branding.model_dump(include={"title", "day", "night"}) | {
        "logo": bool(branding.logo),
        "languages": {
            tag: {"machine_translated": each.machine_translated} for tag, each in languages.items()
        },
    }
    files = {file.name: file.read_bytes() for file in _PAGE.iterdir() if file.suffix in _TYPES}
    files |= {f"languages/{tag}.json": to_json(each.messages) for tag, each in languages.items()}
    files["brand.json"] = to_json(brand)
    routes = [
        _route("/" if name == "index.html" else f"/{name}", body, {"Content-Type": _TYPES[Path(name).suffix]})
        for name, body in files.items()
    ]
    return [*routes, _logo_route(Path(branding.logo))] if branding.logo else routes


def _logo_route(path: Path) -> web.RouteDef:
    if not (content_type := _IMAGE_TYPES.get(path.suffix.lower())):
        raise InputError(f"{path}: a logo's name must end in one of {', '.join(_IMAGE_TYPES)}")
    try:
        with path.open("rb") as file:
            image = file.read(LARGEST_LOGO_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(image) > LARGEST_LOGO_BYTES:
        raise InputError(f"{path}: too large; a logo is at most {LARGEST_LOGO_BYTES // 1024} KiB")
    return _route("/logo", image, {"Content-Type": content_type, "Content-Security-Policy": _LOGO_POLICY})


def _route(path: str, body: bytes, headers: dict[str, str]) -> web.RouteDef:
    return web.get(path, partial(_respond, body, headers))


async def _respond(body: bytes, headers: dict[str, str], request: web.Request) -> web.Response:
    return web.Response(body=body, headers=headers)
