"""The `[llm]` section."""

from typing import Self

from pydantic import Field, model_validator

from dlorg.settings.base import Section


class LlmSettings(Section):
    """An optional OpenAI-compatible endpoint."""

    url: str = Field("", pattern=r"^(https?://\S+)?$")  # such as http://127.0.0.1:8080/v1; empty means off
    model: str = ""
    api_key_env: str = "DLORG_LLM_API_KEY"  # the environment variable that holds the key
    timeout_s: float = Field(30, gt=0)
    retries: int = Field(2, ge=0, le=10)
    calls_per_hour: int = Field(500, ge=0)  # for each of titles, labels, column summaries, queries and relations

    @model_validator(mode="after")
    def _needs_model(self) -> Self:
        if self.url and not self.model:
            raise ValueError("a url needs a model")
        return self
