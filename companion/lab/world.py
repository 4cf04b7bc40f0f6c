"""All that a world's file needs to import. docs/lab-worlds.md shows how to write one."""

from companion.documents import Form
from companion.identity.creed import Self
from companion.lab.kernel.agent import Agent
from companion.lab.kernel.run import Run

__all__ = ["Agent", "Form", "Run", "Self"]
