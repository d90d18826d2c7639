"""Writing a calculated column in another program's language."""

from abc import ABC, abstractmethod

from bann_desktop.model.calculated.expressions import BINDING, Constant, Expression, Operation, Reference


class Language(ABC):
    """Operators are written alike everywhere. Values and functions are not."""

    @abstractmethod
    def constant(self, constant: Constant) -> str: ...

    @abstractmethod
    def reference(self, reference: Reference) -> str: ...

    @abstractmethod
    def function(self, operation: Operation, arguments: list[str]) -> str: ...

    def divisor(self, text: str) -> str:
        return text

    def write(self, expression: Expression, least_binding: int = 0) -> str:
        """In brackets if its own operator binds less tightly than `least_binding`."""
        if isinstance(expression, Constant):
            return self.constant(expression)
        if isinstance(expression, Reference):
            return self.reference(expression)
        operation, arguments = expression.operation, expression.arguments
        if operation is Operation.NEGATE:
            return f"(0 - {self.write(arguments[0], BINDING[Operation.MULTIPLY])})"
        if operation not in BINDING:
            return self.function(operation, [*map(self.write, arguments)])
        binding = BINDING[operation]
        left, right = self.write(arguments[0], binding), self.write(arguments[1], binding + 1)
        text = f"{left} {operation} {self.divisor(right) if operation is Operation.DIVIDE else right}"
        return f"({text})" if binding < least_binding else text
