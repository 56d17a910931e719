"""Reads every setting from the environment or `.env`. docs/settings.md describes each."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from glassdesk.core.errors import SetupError

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]  # US dollars for a million tokens
Days = Annotated[float, Field(gt=0, le=36_500)]
SecureUrl = Annotated[str, Field(pattern=r"^(https://|http://(localhost|127\.0\.0\.1)[:/])\S+$")]
ToolCalling = Literal["native", "constrained"]
ModelApi = Literal["auto", "chat", "responses"]

DEFAULT_EMBEDDING_MODEL = "local:ibm-granite/granite-embedding-107m-multilingual"


def _url_validator(*schemes: str) -> AfterValidator:
    def check(address: SecretStr) -> SecretStr:
        with suppress(ValueError):
            url = urlsplit(address.get_secret_value())
            if url.scheme in schemes and url.hostname and url.port != 0:
                return address
        raise ValueError(f"it must be like {schemes[-1]}://user:password@host:port, with signs percent-encoded")

    return AfterValidator(check)


def _parse_group_pairs(given: object) -> object:
    if not isinstance(given, str):
        return given
    pairs = [each.rpartition("=") for each in given.split(";") if each.strip()]
    if not all(theirs.strip() and ours.strip() for theirs, _sign, ours in pairs):
        raise ValueError("it must be like their-group=Our group; another=Finance")
    return {theirs.strip(): ours.strip() for theirs, _sign, ours in pairs}


def _parse_domains(given: object) -> object:
    if not isinstance(given, str):
        return given
    domains = [each.removeprefix("@") for each in re.findall(r"[^\s,;]+", given.lower())]
    if not domains or not all(re.fullmatch(r"[\w-]+(\.[\w-]+)+", domain) for domain in domains):
        raise ValueError("it must be like example.com, example.org")
    return domains


def _parse_groups(given: object) -> object:
    if not isinstance(given, str):
        return given
    groups = [each.strip() for each in given.split(";") if each.strip()]
    if not groups:
        raise ValueError("it must be like staff; contractors")
    return groups


def _parse_prices(given: object) -> object:
    if not isinstance(given, str):
        return given
    prices = {}
    for entry in filter(str.strip, given.split(";")):
        model, _sign, figures = entry.rpartition("=")
        amounts = figures.split("/")
        if ":" not in model or not 2 <= len(amounts) <= 4:
            raise ValueError("it must be like openai:my-model=2/10; ollama:qwen3=0/0")
        prices[model.strip()] = [amount.strip() for amount in amounts]
    return prices


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GLASSDESK_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    data_dir: Folder = Field(default_factory=lambda: platformdirs.user_data_path("glassdesk"))
    cache_dir: Folder = Field(default_factory=lambda: platformdirs.user_cache_path("glassdesk"))
    agents_dir: Folder | None = None
    database_url: SecretStr | None = None
    secret_key: SecretStr | None = None
    audit_mark: Folder | None = None
    admin_token: Annotated[SecretStr, Field(min_length=32)] | None = None
    public_url: Annotated[str, Field(pattern=r"^https?://[^/?#\s]+(/[A-Za-z0-9._~-]+)*/?$")] | None = None

    oidc_issuer: SecureUrl | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_scopes: str = "openid profile email"
    oidc_groups_claim: str = "groups"
    oidc_groups: Annotated[dict[str, str] | None, NoDecode, BeforeValidator(_parse_group_pairs)] = None
    oidc_admin_group: str | None = None
    oidc_allowed_domains: Annotated[list[str] | None, NoDecode, BeforeValidator(_parse_domains)] = None
    oidc_allowed_groups: Annotated[list[str] | None, NoDecode, BeforeValidator(_parse_groups)] = None

    model: str | None = None
    fallback_model: str | None = None
    input_price: Price | None = None
    output_price: Price | None = None
    cache_read_price: Price | None = None
    cache_write_price: Price | None = None
    model_prices: Annotated[dict[str, list[Price]], NoDecode, BeforeValidator(_parse_prices)] = {}
    model_api: ModelApi = "auto"
    tool_calling: ToolCalling = "native"
    context_tokens: PositiveInt | None = None
    model_threads: PositiveInt | None = None
    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    openai_base_url: str | None = Field(None, validation_alias="OPENAI_BASE_URL")
    azure_api_key: SecretStr | None = Field(None, validation_alias="AZURE_OPENAI_API_KEY")
    azure_endpoint: str | None = Field(None, validation_alias="AZURE_OPENAI_ENDPOINT")
    gemini_api_key: SecretStr | None = Field(None, validation_alias="GEMINI_API_KEY")
    google_api_key: SecretStr | None = Field(None, validation_alias="GOOGLE_API_KEY")
    gemini_base_url: str | None = Field(None, validation_alias="GOOGLE_GEMINI_BASE_URL")
    anthropic_api_key: SecretStr | None = Field(None, validation_alias="ANTHROPIC_API_KEY")
    anthropic_base_url: str | None = Field(None, validation_alias="ANTHROPIC_BASE_URL")
    ollama_host: str | None = Field(None, validation_alias="OLLAMA_HOST")
    hub_url: str = Field("https://huggingface.co", validation_alias="HF_ENDPOINT")
    hub_token: SecretStr | None = Field(None, validation_alias="HF_TOKEN")

    embedding_model: Annotated[str, Field(pattern=r"^(none|(local|openai):.+)$")] = DEFAULT_EMBEDDING_MODEL
    embedding_url: str | None = None
    embedding_key: SecretStr | None = None
    recent_messages: Annotated[int, Field(ge=2)] = 20

    demo: bool = True
    weather_url: str | None = None
    geocoding_url: str | None = None

    smtp_url: Annotated[SecretStr, _url_validator("smtp", "smtps")] | None = None
    smtp_token_url: SecureUrl | None = None
    smtp_client_id: str | None = None
    smtp_client_secret: SecretStr | None = None
    smtp_scope: str = "https://outlook.office365.com/.default"
    mail_from: Annotated[str, Field(pattern=r"^(?:[^<>@]*<[!-;?-~]+@[\w.-]+>|[!-;?-~]+@[\w.-]+)$")] | None = None
    mail_domains: str | None = None
    searxng_url: Annotated[SecretStr, _url_validator("http", "https")] | None = None

    log_format: Literal["text", "json"] = "text"
    otlp_url: str | None = Field(None, validation_alias="OTEL_EXPORTER_OTLP_ENDPOINT")
    otlp_traces_url: str | None = Field(None, validation_alias="OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")

    keep_chats_days: Days | None = None
    keep_files_days: Days | None = None
    keep_audit_days: Days | None = None
    drain_seconds: Annotated[float, Field(ge=0, le=3600)] = 20

    runs_per_minute: PositiveInt = 120
    run_tool_calls: PositiveInt = 25
    run_seconds: PositiveFloat = 600
    tool_seconds: PositiveFloat = 120

    @property
    def root_path(self) -> str:
        """Returns the path under which Glassdesk is served. It is empty, or like `/assistant`."""
        return urlsplit(self.public_url or "").path.rstrip("/")

    @property
    def own_agents(self) -> Path:
        return self.agents_dir or self.data_dir / "agents"

    @property
    def address(self) -> str:
        return (self.public_url or "http://127.0.0.1:8000").rstrip("/")

    @property
    def redirect_uri(self) -> str:
        """Returns the address to which an OAuth provider sends a person back."""
        return self.address + "/oauth/callback"


def load_settings() -> Settings:
    try:
        settings = Settings()
    except ValidationError as error:
        first = error.errors()[0]
        name = f"GLASSDESK_{first['loc'][0]}".upper()
        raise SetupError(f"{name} is not valid ({first['msg']}): correct it and start again.") from None
    except UnicodeDecodeError:
        raise SetupError("The file .env is not UTF-8 text: save it as UTF-8 and start again.") from None
    if settings.smtp_url and not settings.mail_from:
        raise SetupError("GLASSDESK_SMTP_URL needs a sender: set GLASSDESK_MAIL_FROM and start again.")
    smtp_oauth = [settings.smtp_token_url, settings.smtp_client_id, settings.smtp_client_secret]
    if any(smtp_oauth) and not all(smtp_oauth):
        raise SetupError(
            "OAuth for mail needs GLASSDESK_SMTP_TOKEN_URL, GLASSDESK_SMTP_CLIENT_ID and GLASSDESK_SMTP_CLIENT_SECRET: "
            "set all three and start again."
        )
    if settings.oidc_issuer and not settings.oidc_client_id:
        raise SetupError("GLASSDESK_OIDC_ISSUER needs a client: set GLASSDESK_OIDC_CLIENT_ID and start again.")
    return settings
