"""Figures with sliders: the mechanism. Each lesson's own explorers are in `lessons/`."""

from course_lib.explorers.controls import Choice, Slider
from course_lib.explorers.explorer import Explorer
from course_lib.explorers.registry import explore, find_explorers

__all__ = ["Choice", "Explorer", "Slider", "explore", "find_explorers"]
