"""Sixteen-lane vectors for numba kernels.

The operations emit plain LLVM vector instructions, which LLVM fits to the processor at hand: one AVX-512 register,
two of AVX2 or four of NEON. They exist only inside kernels. Offsets count elements from the start of a C-contiguous
array, and a number given where a vector is expected fills every lane.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import intrinsic, lower_builtin, models, register_model

from scenewright.core.arrays import Array

LANES = 16


class Mask(Protocol):
    """One truth value per lane."""

    def __and__(self, other: "Mask") -> "Mask": ...
    def __or__(self, other: "Mask") -> "Mask": ...


class Vec(Protocol):
    """One float32 per lane."""

    def __add__(self, other: "Lanes") -> "Vec": ...
    def __radd__(self, other: float) -> "Vec": ...
    def __sub__(self, other: "Lanes") -> "Vec": ...
    def __rsub__(self, other: float) -> "Vec": ...
    def __mul__(self, other: "Lanes") -> "Vec": ...
    def __rmul__(self, other: float) -> "Vec": ...
    def __truediv__(self, other: "Lanes") -> "Vec": ...
    def __rtruediv__(self, other: float) -> "Vec": ...
    def __neg__(self) -> "Vec": ...
    def __abs__(self) -> "Vec": ...
    def __lt__(self, other: "Lanes") -> Mask: ...
    def __le__(self, other: "Lanes") -> Mask: ...
    def __gt__(self, other: "Lanes") -> Mask: ...
    def __ge__(self, other: "Lanes") -> Mask: ...


Lanes = Vec | float

_F32, _I16, _I32, _I64 = ir.FloatType(), ir.IntType(16), ir.IntType(32), ir.IntType(64)
_FLOATS, _INTS = ir.VectorType(_F32, LANES), ir.VectorType(_I32, LANES)


def _numba_type(name: str, llvm_type: Any) -> Any:
    kind = type(name, (types.Type,), {"__module__": __name__})
    globals()[name] = kind  # numba's cache looks types up by name
    register_model(kind)(lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, llvm_type))
    return kind(name)


_VEC = _numba_type("_VecType", _FLOATS)
_MASK = _numba_type("_MaskType", ir.VectorType(ir.IntType(1), LANES))
_SUMS = _numba_type("_SumsType", _INTS)
_INDEX, _ARRAY, _TUPLE = types.int64, types.Array, types.UniTuple


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_I32, len(lanes)), lanes))


def _broadcast(builder: Any, scalar: Any) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, LANES), None), scalar, _I32(0))
    return _shuffle(builder, single, single, [0] * LANES)


def _lowered(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if wanted is _VEC and given != _VEC:
        return _broadcast(builder, context.cast(builder, value, given, types.float32))
    if wanted is _ARRAY:
        return context.make_array(given)(context, builder, value).data
    if wanted is _TUPLE:
        return cgutils.unpack_tuple(builder, value)
    return context.cast(builder, value, given, wanted)


def _define(result: Any, wanted: tuple[Any, ...], emit: Callable[..., Any], function: Any = None) -> Any:
    """Teach numba a function, or one more meaning of an operator, whose code is `emit(builder, *arguments)`."""
    is_operator = function is not None

    def kernel_only(*arguments: Any) -> Any:
        raise TypeError("vector operations exist only inside kernels")

    function = function or kernel_only

    def generic(template: Any, given: tuple[Any, ...], keywords: Any) -> Any:
        applies = len(given) == len(wanted) and (not is_operator or wanted[0] in given)
        return signature(result, *map(types.unliteral, given)) if applies else None

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        arguments = (_lowered(context, builder, *each) for each in zip(values, call.args, wanted, strict=True))
        value = emit(builder, *arguments)
        return context.get_dummy_value() if result is types.void else value

    template = type("Template", (AbstractTemplate,), {"key": function, "generic": generic})
    infer_global(function, types.Function(template))
    patterns = [(types.VarArg(types.Any),)]
    if is_operator:
        patterns = [wanted, (_VEC, types.Number), (types.Number, _VEC)] if wanted == (_VEC, _VEC) else [wanted]
    for pattern in patterns:
        lower_builtin(function, *pattern)(lower)
    return function


def _llvm(name: str, result: Any = _FLOATS) -> Callable[..., Any]:
    def emit(builder: Any, *arguments: Any) -> Any:
        function_type = ir.FunctionType(result, [argument.type for argument in arguments])
        return builder.call(cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}"), arguments)

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    for _prefix in "", "i":
        _define(_VEC, (_VEC, _VEC), getattr(ir.IRBuilder, _instruction), getattr(operator, _prefix + _name))
for _name, _symbol in ("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="):
    _define(_MASK, (_VEC, _VEC), _comparison(_symbol), getattr(operator, _name))
_define(_MASK, (_MASK, _MASK), ir.IRBuilder.and_, operator.and_)
_define(_MASK, (_MASK, _MASK), ir.IRBuilder.or_, operator.or_)
_define(_VEC, (_VEC,), ir.IRBuilder.fneg, operator.neg)
_define(_VEC, (_VEC,), _llvm("fabs.v16f32"), abs)


def _address(builder: Any, data: Any, offset: Any, pointee: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), pointee.as_pointer())


def _load(builder: Any, data: Any, offset: Any, kind: Any = _FLOATS) -> Any:
    return builder.load(_address(builder, data, offset, kind), align=1, typ=kind)


def _store(builder: Any, data: Any, offset: Any, value: Any) -> None:
    builder.store(value, _address(builder, data, offset, value.type), align=1)


def _gather(builder: Any, data: Any, offsets: Any) -> Any:
    offsets, values = builder.fptoui(offsets, _INTS), ir.Constant(_FLOATS, None)
    for index in map(_I32, range(LANES)):
        offset = builder.zext(builder.extract_element(offsets, index), _I64)
        values = builder.insert_element(values, _load(builder, data, offset, _F32), index)
    return values


def _row_offsets(builder: Any, offset: Any, stride: Any) -> list[Any]:
    return [builder.add(offset, builder.mul(stride, _I64(row))) for row in range(4)]


def _load_patch(builder: Any, data: Any, offset: Any, stride: Any) -> Any:
    a, b, c, d = (_load(builder, data, at, ir.VectorType(_F32, 4)) for at in _row_offsets(builder, offset, stride))
    return _shuffle(builder, _shuffle(builder, a, b, range(8)), _shuffle(builder, c, d, range(8)), range(LANES))


def _store_patch(builder: Any, data: Any, offset: Any, stride: Any, value: Any) -> None:
    for row, at in enumerate(_row_offsets(builder, offset, stride)):
        _store(builder, data, at, _shuffle(builder, value, value, range(4 * row, 4 * row + 4)))


def _unzip(builder: Any, first: Any, second: Any) -> tuple[Any, Any]:
    return _shuffle(builder, first, second, range(0, 32, 2)), _shuffle(builder, first, second, range(1, 32, 2))


def _transpose(builder: Any, data: Any) -> None:
    rows = [_load(builder, data, _I64(row * LANES)) for row in range(LANES)]
    for _ in range(4):
        evens, odds = zip(*(_unzip(builder, *rows[row : row + 2]) for row in range(0, LANES, 2)), strict=True)
        rows = [*evens, *odds]
    for row, value in enumerate(rows):
        _store(builder, data, _I64(row * LANES), value)


def _totals(builder: Any, vectors: list[Any]) -> Any:
    for _ in range(4):
        vectors = [*vectors, ir.Constant(_FLOATS, None)]
        vectors = [builder.fadd(*_unzip(builder, *vectors[at : at + 2])) for at in range(0, len(vectors) - 1, 2)]
    return vectors[0]


def _polynomial(builder: Any, x: Any, coefficients: tuple[float, ...]) -> Any:
    value = _FLOATS(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = builder.fadd(builder.fmul(value, x), _FLOATS(coefficient))
    return value


def _exp2(builder: Any, x: Any) -> Any:
    rounder = _FLOATS(1.5 * 2**23)  # adding it leaves round(x) in the low bits
    shifted = builder.fadd(x, rounder)
    fraction = builder.fsub(x, builder.fsub(shifted, rounder))
    power = _polynomial(builder, fraction, (1.0, 0.69312420, 0.24022349, 0.05590643, 0.00966637))
    exponent = builder.shl(builder.bitcast(shifted, _INTS), _INTS(23))
    return builder.bitcast(builder.add(builder.bitcast(power, _INTS), exponent), _FLOATS)


def _log2(builder: Any, x: Any) -> Any:
    pattern = builder.bitcast(x, _INTS)
    exponent = builder.ashr(builder.sub(pattern, _INTS(0x3F3504F3)), _INTS(23))  # leaves a mantissa around 1
    mantissa = builder.bitcast(builder.sub(pattern, builder.shl(exponent, _INTS(23))), _FLOATS)
    ratio = builder.fdiv(builder.fsub(mantissa, _FLOATS(1.0)), builder.fadd(mantissa, _FLOATS(1.0)))
    series = _polynomial(builder, builder.fmul(ratio, ratio), (2.88539008, 0.96179669, 0.57707802, 0.41219858))
    return builder.fadd(builder.sitofp(exponent, _FLOATS), builder.fmul(ratio, series))


def _add_pair_products(builder: Any, sums: Any, many: Any, many_at: Any, one: Any, one_at: Any) -> Any:
    narrow, wide = ir.VectorType(_I16, 2 * LANES), ir.VectorType(_I32, 2 * LANES)
    repeated = builder.bitcast(_broadcast(builder, _load(builder, one, one_at, _I32)), narrow)
    products = builder.mul(builder.sext(_load(builder, many, many_at, narrow), wide), builder.sext(repeated, wide))
    return builder.add(sums, builder.add(*_unzip(builder, products, products)))


def _select(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


_Unary = Callable[[Lanes], Vec]
_Binary = Callable[[Lanes, Lanes], Vec]

full: _Unary = _define(_VEC, (_VEC,), lambda builder, x: x)
sqrt: _Unary = _define(_VEC, (_VEC,), _llvm("sqrt.v16f32"))
floor: _Unary = _define(_VEC, (_VEC,), _llvm("floor.v16f32"))
exp2: _Unary = _define(_VEC, (_VEC,), _exp2)
"""Good to 1e-5 for exponents within ±125, and meaningless beyond."""
log2: _Unary = _define(_VEC, (_VEC,), _log2)
minimum: _Binary = _define(_VEC, (_VEC, _VEC), _select("<"))
maximum: _Binary = _define(_VEC, (_VEC, _VEC), _select(">"))
where: Callable[[Mask, Lanes, Lanes], Vec] = _define(_VEC, (_MASK, _VEC, _VEC), ir.IRBuilder.select)
lane_numbers: Callable[[], Vec] = _define(_VEC, (), lambda builder: _FLOATS([float(n) for n in range(LANES)]))
totals: Callable[[tuple[Vec, ...]], Vec] = _define(_VEC, (_TUPLE,), _totals)
"""Lane n of the result is the sum over vector n, for up to sixteen vectors."""
lane: Callable[[Vec, int], float] = _define(types.float32, (_VEC, _INDEX), ir.IRBuilder.extract_element)
bits: Callable[[Mask], int] = _define(_INDEX, (_MASK,), lambda b, mask: b.zext(b.bitcast(mask, _I16), _I64))
lowest_bit: Callable[[int], int] = _define(_INDEX, (_INDEX,), lambda b, x: b.cttz(x, cgutils.true_bit))

load: Callable[[Array, int], Vec] = _define(_VEC, (_ARRAY, _INDEX), _load)
load_bytes: Callable[[Array, int], Vec] = _define(
    _VEC,
    (_ARRAY, _INDEX),
    lambda b, data, at: b.uitofp(_load(b, data, at, ir.VectorType(ir.IntType(8), LANES)), _FLOATS),
)
store: Callable[[Array, int, Lanes], None] = _define(types.void, (_ARRAY, _INDEX, _VEC), _store)
gather: Callable[[Array, Vec], Vec] = _define(_VEC, (_ARRAY, _VEC), _gather)
"""Each lane from its own offset, which float32 holds exactly up to 2**24."""
load_patch: Callable[[Array, int, int], Vec] = _define(_VEC, (_ARRAY, _INDEX, _INDEX), _load_patch)
"""Four rows of four, given the offset of the first and the stride between them."""
store_patch: Callable[[Array, int, int, Lanes], None] = _define(
    types.void, (_ARRAY, _INDEX, _INDEX, _VEC), _store_patch
)
transpose: Callable[[Array], None] = _define(types.void, (_ARRAY,), _transpose)
"""Transpose a 16x16 float32 array in place."""
prefetch: Callable[[Array, int], None] = _define(
    types.void,
    (_ARRAY, _INDEX),
    lambda b, data, at: _llvm("prefetch.p0", ir.VoidType())(b, _address(b, data, at, _F32), _I32(0), _I32(3), _I32(1)),
)


def _stack_floats(typing_context: Any, size: Any) -> Any:
    array_type = types.Array(types.float32, 1, "C")

    def lower(context: Any, builder: Any, call: Any, values: Any) -> Any:
        memory = cgutils.alloca_once(builder, _F32, size=size.literal_value)
        memory.align = 64
        array = context.make_array(array_type)(context, builder)
        context.populate_array(
            array, data=memory, shape=[_I64(size.literal_value)], strides=[_I64(4)], itemsize=4, meminfo=None
        )
        return array._getvalue()

    return array_type(size), lower


stack_floats: Callable[[int], Array] = intrinsic(prefer_literal=True)(_stack_floats)
"""Aligned, uninitialised scratch of constant size that lasts until the kernel returns."""


class Sums(Protocol):
    """One int32 per lane, for dot products of int16."""


no_sums: Callable[[], Sums] = _define(_SUMS, (), lambda builder: ir.Constant(_INTS, None))
add_pair_products: Callable[[Sums, Array, int, Array, int], Sums] = _define(
    _SUMS, (_SUMS, _ARRAY, _INDEX, _ARRAY, _INDEX), _add_pair_products
)
"""Add to each lane the dot product of its own int16 pair in the first array with one pair in the second."""
to_floats: Callable[[Sums], Vec] = _define(_VEC, (_SUMS,), lambda builder, sums: builder.sitofp(sums, _FLOATS))

claim: Callable[[Array], int] = _define(_INDEX, (_ARRAY,), lambda b, at: b.atomic_rmw("add", at, _I64(1), "monotonic"))
"""Atomically add one to an int64 and return what it was."""
