"""The `REFCLASS_*` environment variables. docs/operations.md describes each."""

from functools import cached_property
from pathlib import Path

from joblib import cpu_count
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from refclass.app.operations.issuers import Issuers, parse_issuers
from refclass.app.operations.keys import Key, parse_keys

MEGABYTE = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="REFCLASS_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("models_store")
    database_url: SecretStr | None = None
    dask_address: str | None = None
    api_keys: SecretStr = SecretStr("")
    public_url: str = ""
    cds_issuers: str = ""

    # One event loop feeds about four workers; more than that only cost memory.
    prediction_workers: PositiveInt = Field(default_factory=lambda: min(cpu_count(), 4))
    job_workers: PositiveInt = 1
    model_cache_mb: PositiveInt = 1024

    max_upload_mb: PositiveInt = 512
    max_queued_jobs: PositiveInt = 200
    max_waiting_requests: PositiveInt = 512
    job_seconds: PositiveFloat = 4 * 3600
    job_memory_mb: PositiveInt | None = None
    lease_seconds: float = Field(default=15, ge=2)

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        return parse_keys(self.api_keys.get_secret_value())

    @cached_property
    def issuers(self) -> Issuers:
        return parse_issuers(self.cds_issuers)

    @field_validator("api_keys")
    @classmethod
    def _keys_are_well_formed(cls, keys: SecretStr) -> SecretStr:
        parse_keys(keys.get_secret_value())
        return keys

    @field_validator("public_url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if url and not url.startswith(("https://", "http://")):
            raise ValueError("write it as callers do, such as https://cds.example.org")
        return url.rstrip("/")

    @field_validator("cds_issuers")
    @classmethod
    def _issuers_can_be_checked(cls, issuers: str, others: ValidationInfo) -> str:
        if parse_issuers(issuers):
            if not others.data.get("public_url"):
                raise ValueError("set REFCLASS_PUBLIC_URL too, which a token's aud must name")
            if not parse_keys(others.data.get("api_keys", SecretStr("")).get_secret_value()):
                raise ValueError("set REFCLASS_API_KEYS too, or unsigned calls would be answered")
        return issuers

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()
