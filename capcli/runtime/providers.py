"""Where a model behind an API is, and which key goes there. Naming one connects to nothing."""

import os
from dataclasses import dataclass
from urllib.parse import SplitResult, unquote, urlsplit

from capcli.errors import UnavailableError, UsageError

OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Provider:
    key_variables: tuple[str, ...]
    """The first that is set holds the key. No other variable's key is ever sent there."""
    address: str = ""
    address_variable: str = ""
    """The one that the provider's own client reads, with the same meaning."""
    path: str = ""
    """From the address to the API."""
    is_hosted: bool = False
    """Such a service needs a key, and its current models reason before they answer."""

    def key(self) -> str:
        for variable in self.key_variables:
            if key := os.environ.get(variable, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise UsageError(f"{variable} has a character that a key cannot have")
                return key
        return ""


ANY_SERVER = Provider(("CAPCLI_API_KEY",))
OLLAMA = Provider(("OLLAMA_API_KEY",), f"http://127.0.0.1:{OLLAMA_PORT}", "OLLAMA_HOST")
OPENAI = Provider(("OPENAI_API_KEY",), "https://api.openai.com/v1", "OPENAI_BASE_URL", is_hosted=True)
PROVIDERS = {
    "ollama": OLLAMA,
    "openai": OPENAI,
    "gemini": Provider(
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        "/v1beta/openai",
        is_hosted=True,
    ),
    "anthropic": Provider(
        ("ANTHROPIC_API_KEY",), "https://api.anthropic.com", "ANTHROPIC_BASE_URL", "/v1", is_hosted=True
    ),
}


@dataclass(frozen=True)
class Address:
    """Without the key, so that it can be stored and shown."""

    url: str
    model: str
    """Empty for a server's only model."""
    provider: Provider = ANY_SERVER


def is_api(name: str) -> bool:
    scheme, colon, _ = name.lower().partition(":")
    return bool(colon) and scheme in ("http", "https", *PROVIDERS)


def find_address(name: str) -> Address:
    """Of `PROVIDER:NAME`, or of `http://HOST:PORT/v1#NAME`."""
    short, _, model = name.partition(":")
    if provider := PROVIDERS.get(short.lower()):
        if not model.strip():
            raise UsageError(f"name the model too, as in --model {short}:NAME")
        return Address(_provider_url(provider, name), model.strip(), provider)
    url = _split(name, "--model takes an API as http://HOST:PORT/v1#MODEL; a key goes in CAPCLI_API_KEY")
    path = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return Address(f"{url.scheme}://{url.netloc}{path}", unquote(url.fragment))


def _provider_url(provider: Provider, name: str) -> str:
    given = os.environ.get(provider.address_variable, "").strip()
    if provider.is_hosted and not (given or provider.key()):
        raise UnavailableError(f"{name} needs a key: set {provider.key_variables[0]}")
    problem = f"{provider.address_variable} must be an address such as {provider.address}"
    if given and provider is OLLAMA and "://" not in given:
        given = _ollama_url(given, problem)
    url = _split(given or provider.address, problem)
    return f"{url.scheme}://{url.netloc}{url.path.rstrip('/').removesuffix(provider.path)}{provider.path}"


def _ollama_url(given: str, problem: str) -> str:
    """Ollama takes a bare host or port. Its server reads the same variable, where 0.0.0.0 means every interface."""
    if given == "ollama.com":
        return f"https://{given}"
    url = _split(f"http://{'0.0.0.0' * given.startswith(':')}{given}", problem)
    host = "127.0.0.1" if url.hostname in ("0.0.0.0", "::") else url.netloc.removesuffix(f":{url.port}")
    return f"http://{host}:{url.port or OLLAMA_PORT}{url.path}"


def _split(address: str, problem: str) -> SplitResult:
    """The address is not quoted, since it may hold a password."""
    try:
        url = urlsplit(address)
        if (
            url.scheme in ("http", "https")
            and url.hostname
            and url.port != 0
            and url.username is None
            and not url.query
        ):
            return url
    except ValueError:
        pass
    raise UsageError(problem)
