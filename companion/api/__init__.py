"""What a front end may use."""

from companion.api.companion import Companion

__all__ = ["Companion"]
