"""The array type used in annotations. Shapes and element types are given where an array is defined."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
