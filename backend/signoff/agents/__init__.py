"""Sign-off for plain functions, and for LangChain's `create_agent`."""

from signoff.agents.middleware import SignoffMiddleware
from signoff.agents.model import configured_model
from signoff.agents.signed_tool import SignedTool, needs_sign_off

__all__ = ["SignedTool", "SignoffMiddleware", "configured_model", "needs_sign_off"]
