"""What took a removed package's place. To be added in the same commit is not enough to tell."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

# Well-known packages that do one job. A name stands for its plugins too, as `jest` does for `ts-jest`.
_FAMILIES = (
    "jest vitest mocha jasmine ava karma",
    "eslint tslint biome oxlint",
    "prettier biome dprint oxfmt",
    "webpack vite rollup esbuild parcel rspack tsup tsdown rolldown",
    "moment dayjs date-fns luxon",
    "axios node-fetch got ky superagent undici cross-fetch",
    "express fastify koa hono",
    "yup joi zod valibot superstruct",
    "chalk picocolors kleur colorette ansis",
    "commander yargs minimist cac meow",
    "winston pino bunyan",
    "cypress playwright puppeteer selenium",
    "ts-node tsx",
    "husky lefthook simple-git-hooks",
    "lodash underscore ramda es-toolkit",
    "redux zustand mobx jotai recoil",
    "sequelize typeorm prisma drizzle-orm",
    "glob globby fast-glob tinyglobby",
    "flake8 pylint pycodestyle pyflakes pydocstyle ruff",
    "black yapf autopep8 ruff",
    "isort ruff",
    "mypy pyright pytype pyrefly",
    "nose pytest",
    "requests httpx aiohttp",
    "flask fastapi bottle starlette",
    "ujson orjson simplejson msgspec",
    "psycopg2 psycopg asyncpg pg8000",
    "pymysql mysqlclient mysql-connector-python",
    "setuptools hatchling poetry-core flit-core pdm-backend uv-build",
    "python-jose pyjwt",
    "pytz tzdata",
    "logrus zap zerolog",
    "gorilla/mux go-chi/chi gin-gonic/gin labstack/echo",
    "lib/pq jackc/pgx",
    "structopt clap argh",
    "failure error-chain anyhow eyre thiserror snafu",
    "lazy-static once-cell",
    "async-std tokio smol",
    "actix-web axum warp rocket",
    "chrono jiff",
    "log4j logback",
    "gson jackson-databind moshi",
    "junit testng",
    "unicorn puma thin",
)
_BLAND = {
    "api",
    "cli",
    "client",
    "com",
    "common",
    "core",
    "github",
    "go",
    "io",
    "java",
    "js",
    "lib",
    "net",
} | {*("node", "org", "plugin", "py", "python", "rs", "sdk", "test", "types", "util", "utils", "config", "x")}
_SOME = r"([^\n;]{1,80}?)"
_NEXT = r"((?:the )?\S{1,100}(?: \S{1,40}){0,2})"
_OLD_THEN_NEW = re.compile(
    rf"\b(?:replac|swap|substitut)\w* {_SOME} (?:with|by|for) {_NEXT}"
    rf"|\b(?:from|migrat\w*|switch\w*) {_SOME} to {_NEXT}"
    rf"|(?<!\S)(\S{{1,100}}) (?:-+>|=>|→|in favou?r of|(?:is |was )?replaced (?:by|with)) {_NEXT}"
    rf"|\b(?:remov|drop)\w* {_SOME}[;,] (?:replace\w* (?:them |it )?(?:with|by)|use) {_NEXT}"
)
_NEW_THEN_OLD = re.compile(
    rf"(?<!\S)(\S{{1,100}}(?: v?\d\S*)?) (?:instead of|rather than|to replace|replaces) {_NEXT}"
)
_SWAP = re.compile(r"\b(?:replac|switch|migrat|swap|instead\b)")


def replacement(
    name: str, lost: Collection[str], gained: Collection[str], beside: Collection[str], words: str
) -> str | None:
    """`lost` and `gained` are the commit's, `beside` is all that is declared then, `words` its message."""
    words = words.casefold()
    for old, new in _swaps(words) if _is_in(name, words) else ():
        if _is_in(name, old) and not _is_in(name, new):
            for among in (gained, beside):
                if named := [each for each in among if _is_in(each, new) and not _is_in(each, old)]:
                    return max(named, key=lambda each: (len(_short(each)), -len(each)))
    if same := [each for each in gained if _stem(each) == _stem(name) and _stem(name) not in _BLAND]:
        return min(same, key=len)
    for family in map(str.split, _FAMILIES):
        if mine := [member for member in family if _is_part(member, name)]:
            if any(_short(each) in mine for each in beside):
                continue  # Only a plugin went, and its tool stays.
            others = [member for member in family if member not in mine]
            for each in (*gained, *(each for each in beside if _is_in(each, words.partition("\n")[0]))):
                if _short(each) in others or any(each.endswith(f"/{member}") for member in others):
                    return each
    alike = [each for each in gained if _is_alike(name, each)]
    if len(alike) == 1 and sum(_is_alike(each, alike[0]) for each in lost) == 1:
        return alike[0]
    if len(lost) == len(gained) == 1 and _SWAP.search(subject := words.partition("\n")[0]):
        return next((each for each in gained if _is_in(each, subject) or _is_in(name, subject)), None)
    return None


def _swaps(words: str) -> Iterator[tuple[str, str]]:
    for found in _OLD_THEN_NEW.findall(words):
        old, new = filter(None, found)
        yield old, new
    yield from ((old, new) for new, old in _NEW_THEN_OLD.findall(words))


@lru_cache(maxsize=4096)
def _short(name: str) -> str:
    return re.split("[/:]", re.sub(r"[/.]v\d+$", "", name))[-1].casefold().replace("_", "-")


@lru_cache(maxsize=4096)
def _parts(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.casefold())


def _is_part(member: str, name: str) -> bool:
    return not name.startswith("@types/") and f" {' '.join(_parts(member))} " in f" {' '.join(_parts(name))} "


def _is_in(name: str, text: str) -> bool:
    """A name may be written with spaces for its hyphens, but is not the start of a longer one."""
    if name.casefold() in text and not name.isalpha() and "/" in name:
        return True
    short = _short(name)
    if name.startswith("@types/") or short in _BLAND or not (parts := _parts(short)) or parts[0] not in text:
        return False
    return bool(re.search(rf"(?<![\w-]){'[-_. ]'.join(parts)}(?![\w-])", text))


def _stem(name: str) -> str:
    """Without what tells a fork or a new generation from the original."""
    parts = (part.rstrip("0123456789") for part in _parts(_short(name)))
    stem = "".join(
        part for part in parts if part not in ("binary", "ng", "next", "go", "py", "python", "rs", "js")
    )
    return f"types {stem}" if name.startswith("@types/") else stem or "x"


def _is_alike(old: str, new: str) -> bool:
    """Two of their words are the same, and the rest is not that of a sibling in a large family."""
    mine, theirs = (set(_parts(_short(name))) - _BLAND for name in (old, new))
    return len(mine & theirs) >= 2 and (mine <= theirs or theirs <= mine)
