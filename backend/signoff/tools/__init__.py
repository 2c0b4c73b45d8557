"""The one wrapper for tools that read. What changes the world is an `Action` instead."""

from signoff.tools.events import reported
from signoff.tools.wrapper import Tool, ToolResult, tool

__all__ = ["Tool", "ToolResult", "reported", "tool"]
