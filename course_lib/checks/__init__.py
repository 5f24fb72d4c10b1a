"""What a lesson needs to declare its checks. The calls that learners make are in `feedback`."""

from .kinds import Choice, Function, Number, Simulation
from .reading import NotYet, call

__all__ = ["Choice", "Function", "NotYet", "Number", "Simulation", "call"]
