"""The `REFCLASS_*` environment variables. docs/operations.md describes each."""

from pathlib import Path
from typing import Annotated

from joblib import cpu_count
from pydantic import (
    Field,
    PlainValidator,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from refclass.app.operations.issuers import Issuers, parse_issuers
from refclass.app.operations.keys import Key, parse_keys

MEGABYTE = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="REFCLASS_",
        env_ignore_empty=True,
        hide_input_in_errors=True,
        enable_decoding=False,
        validate_default=False,
    )

    data_dir: Path = Field(default=Path("models_store"), validate_default=True)
    database_url: SecretStr | None = None
    dask_address: str | None = None
    api_keys: Annotated[tuple[Key, ...], PlainValidator(parse_keys)] = ()
    public_url: str = ""
    cds_issuers: Annotated[Issuers, PlainValidator(parse_issuers)] = {}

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

    @field_validator("public_url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if url and not url.startswith(("https://", "http://")):
            raise ValueError("write it as callers do, such as https://cds.example.org")
        return url.rstrip("/")

    @field_validator("cds_issuers")
    @classmethod
    def _issuers_can_be_checked(cls, issuers: Issuers, others: ValidationInfo) -> Issuers:
        if issuers and not others.data.get("public_url"):
            raise ValueError("set REFCLASS_PUBLIC_URL too, which a token's aud must name")
        if issuers and not others.data.get("api_keys"):
            raise ValueError("set REFCLASS_API_KEYS too, or unsigned calls would be answered")
        return issuers

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()
