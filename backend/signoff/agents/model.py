"""The model that the settings name, for an agent that is built before they are read."""

from typing import Any, NoReturn

from langchain_core.language_models import BaseChatModel


class ConfiguredModel(BaseChatModel):
    """`SignoffMiddleware` puts the real client in its place, so the graph also loads with no model set."""

    role: str

    @property
    def _llm_type(self) -> str:
        return "signoff"

    def _generate(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("configured_model() works in an agent that has SignoffMiddleware.")

    def bind_tools(self, *args: Any, **kwargs: Any) -> NoReturn:
        self._generate()


def configured_model(role: str = "agent") -> BaseChatModel:
    return ConfiguredModel(role=role)
