"""The `[web]` section."""

from pydantic import Field, field_validator

from dlorg.settings.base import Section


class WebSettings(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=0, le=65535)
    names: tuple[str, ...] = ()  # host names that the catalog answers to, besides loopback and `host`
    base_path: str = Field(default="", pattern=r"^(/[\w~-][\w.~-]*)*/?$")  # under which a proxy serves it
    guests: bool = False  # let people in without a login, as viewers in no team
    mask_personal: bool = True  # for viewers
    mask_personal_in_mcp: bool = True  # for every role, and for `dlorg mcp`
    session_hours: float = Field(default=12, gt=0)
    max_upload_mb: int = Field(default=500, gt=0)
    sql_time_limit_s: float = Field(default=10, gt=0)
    sql_memory_mb: int = Field(default=1000, ge=250)
    sql_max_rows: int = Field(default=10_000, gt=0)
    reorganize_after_s: float = Field(default=60, ge=0)  # quiet time after an edit; an upload does not wait

    @field_validator("base_path")
    @classmethod
    def _without_last_slash(cls, path: str) -> str:
        return path.rstrip("/")
