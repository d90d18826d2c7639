"""What differs between the SQL engines. Each dialect here is executed by the tests."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass


def _standard_string(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _postgresql_string(text: str) -> str:
    """A server setting decides what a backslash means in an ordinary string, but not in an E string."""
    return "E" + _standard_string(text.replace("\\", "\\\\")) if "\\" in text else _standard_string(text)


def _spark_string(text: str) -> str:
    """Spark escapes with backslashes, and replaces `${name}` even inside a string."""
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{") + "'"


@dataclass(frozen=True)
class Dialect:
    """The templates take a column of any type, and give NULL for a blank.

    Numbers go by way of text, so that a 4-byte 0.1 is the 0.1 that the app would read and not 0.10000000149.
    """

    title: str
    number: str
    date: str  # In whole seconds.
    text: str  # Without padding.
    is_text: str
    month: str  # Of a date: 1 for January.
    weekday: str  # Of a date: 0 for Sunday.
    timestamp: str  # Of a string literal.
    double: str  # The type's name.
    rounded: str = "ROUND({0}, {1})"
    quote: str = '"'
    string: Callable[[str], str] = _standard_string

    def name(self, name: str) -> str:
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote


DIALECTS: Mapping[str, Dialect] = {
    "sqlite": Dialect(
        title="SQLite",
        # The comparison is true of numbers and of text that is wholly a number. Any other text would cast to 0.
        number="IIF(CAST({0} AS NUMERIC) = {0}, CAST({0} AS REAL), NULL)",
        date="DATETIME({0})",
        text="TRIM({0}, CHAR(32, 9, 10, 13, 160))",
        is_text="TYPEOF({0}) = 'text'",
        month="CAST(STRFTIME('%m', {0}) AS INTEGER)",
        weekday="CAST(STRFTIME('%w', {0}) AS INTEGER)",
        timestamp="{0}",
        double="REAL",
    ),
    "duckdb": Dialect(
        title="DuckDB",
        number="NULLIF(TRY_CAST({0}::TEXT AS DOUBLE), 'NaN')",
        date="DATE_TRUNC('second', TRY_CAST({0} AS TIMESTAMP))",
        text=r"TRIM({0}::TEXT, E' \t\n\r' || CHR(160))",
        is_text="TYPEOF({0}) = 'VARCHAR'",
        month="MONTH({0})",
        weekday="DAYOFWEEK({0})",
        timestamp="TIMESTAMP {0}",
        double="DOUBLE",
    ),
    "postgresql": Dialect(
        title="PostgreSQL",
        number="NULLIF(NULLIF(TRIM({0}::TEXT), '')::FLOAT8, 'NaN')",
        date="DATE_TRUNC('second', NULLIF(TRIM({0}::TEXT), '')::TIMESTAMP)",
        text=r"BTRIM({0}::TEXT, E' \t\n\r\u00A0')",
        is_text="PG_TYPEOF({0}) IN ('text', 'varchar', 'char')",
        month="EXTRACT(MONTH FROM {0})",
        weekday="EXTRACT(DOW FROM {0})",
        timestamp="TIMESTAMP {0}",
        double="FLOAT8",
        rounded="ROUND(({0})::NUMERIC, {1})::FLOAT8",
        string=_postgresql_string,
    ),
    "spark": Dialect(
        title="Spark SQL",
        number="NANVL(TRY_CAST(STRING({0}) AS DOUBLE), NULL)",
        date="TRY_CAST(LEFT(TRIM(STRING({0})), 19) AS TIMESTAMP_NTZ)",
        text=r"BTRIM(STRING({0}), ' \t\n\r\u00A0')",
        is_text="TYPEOF({0}) = 'string'",
        month="MONTH({0})",
        weekday="DAYOFWEEK({0}) - 1",
        timestamp="TIMESTAMP_NTZ {0}",
        double="DOUBLE",
        quote="`",
        string=_spark_string,
    ),
}
