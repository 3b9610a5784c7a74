"""The Numba type of a SIMD vector, and the registration of lane-wise operations on it."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from openended.base.jit import get_cpu_features

NATIVE_WIDTH = 16 if "+avx512f" in get_cpu_features() else 8
"""The number of float32 lanes in this CPU's registers. LLVM splits a wider vector."""

REAL, MASK = types.float32, types.boolean
INT32 = ir.IntType(32)

type Emitter = Callable[..., Any]
"""Takes an LLVM builder and the operands, and returns the result."""


class Vector(types.Type):  # type: ignore[misc]
    """`width` lanes of `element`, which is REAL or MASK. A scalar converts to it implicitly."""

    def __init__(self, element: Any, width: int) -> None:
        super().__init__(f"SimdVector({element}, {width})")
        self.element, self.width = element, width

    @property
    def llvm_type(self) -> Any:
        return ir.VectorType(ir.FloatType() if self.element == REAL else ir.IntType(1), self.width)

    def unify(self, context: Any, other: Any) -> Any:
        return self if other == self.element else None

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if context.can_convert(other, self.element) else None


register_model(Vector)(
    lambda manager, vector: models.PrimitiveModel(manager, vector, vector.llvm_type)
)


@lower_cast(types.Number, Vector)
@lower_cast(types.Boolean, Vector)
def _emit_broadcast(context: Any, builder: Any, source: Any, target: Vector, value: Any) -> Any:
    value = context.cast(builder, value, source, target.element)
    first = builder.insert_element(target.llvm_type(ir.Undefined), value, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, target.width)(None))


def register_signature(
    function: Any, parameter_types: tuple[Any, ...], infer: Callable[..., Any], emit: Emitter
) -> None:
    """Compile calls of `function` to ``emit(builder, *arguments)``.

    Args:
        function: A function or an operator with one to three parameters.
        parameter_types: The Numba types, or classes of types, that `emit` accepts.
        infer: Maps the argument types of a call to its signature, or to None if they do not match.
        emit: Its result is ignored if the signature returns none.
    """
    # Numba reads the parameter count from the typer's Python signature.
    typers = (lambda a: infer(a), lambda a, b: infer(a, b), lambda a, b, c: infer(a, b, c))
    type_callable(function)(lambda context: typers[len(parameter_types) - 1])

    @lower_builtin(function, *parameter_types)
    def emit_call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = emit(builder, *arguments)
        return context.get_dummy_value() if signature.return_type == types.none else result


def register_vector_operation(function: Any, scalar_signature: Any, emit: Emitter) -> None:
    """Apply `emit` lane by lane in calls of `function` that have at least one vector argument."""

    def infer_signature(*arguments: Any) -> Any:
        widths = {argument.width for argument in arguments if isinstance(argument, Vector)}
        if len(widths) != 1:
            return None
        (width,) = widths
        parameters = [Vector(element, width) for element in scalar_signature.args]
        return Vector(scalar_signature.return_type, width)(*parameters)

    register_signature(function, (Vector,) * len(scalar_signature.args), infer_signature, emit)


def register_scalar_operation(function: Any, signature: Any, emit: Emitter) -> None:
    """Apply `emit` in calls of `function` without vector arguments, cast to `signature`."""

    def infer_signature(*arguments: Any) -> Any:
        return None if any(isinstance(argument, Vector) for argument in arguments) else signature

    register_signature(function, signature.args, infer_signature, emit)
