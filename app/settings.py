"""The `REFCLASS_*` environment variables. docs/operations.md describes each."""

from functools import cached_property
from pathlib import Path

from joblib import cpu_count
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from refclass.app.keys import Key, parse_keys

MEGABYTE = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="REFCLASS_", env_ignore_empty=True, hide_input_in_errors=True
    )

    data_dir: Path = Path("models_store")
    database_url: SecretStr | None = None
    dask_address: str | None = None
    api_keys: SecretStr = SecretStr("")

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

    @field_validator("api_keys")
    @classmethod
    def _keys_are_well_formed(cls, keys: SecretStr) -> SecretStr:
        parse_keys(keys.get_secret_value())
        return keys

    @field_validator("data_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()
