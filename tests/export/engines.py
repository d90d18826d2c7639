"""Each SQL engine as a function: make a table, run a query on it, and give the rows as dictionaries.

PostgreSQL and Spark are slow to start, so they run only when BANN_TEST_SQL_SERVERS=1.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb


def _quoted(name, mark='"'):
    return mark + name.replace(mark, mark * 2) + mark


def _definition(types):
    return ", ".join(f"{_quoted(name)} {kind}" for name, kind in types.items())


def _embedded(connect):
    def run(types, rows, query):
        with closing(connect(":memory:")) as database:
            database.execute(f"CREATE TABLE data ({_definition(types)})")
            values = ", ".join([f"({', '.join('?' * len(types))})"] * len(rows))
            database.execute(f"INSERT INTO data VALUES {values}", [cell for row in rows for cell in row])
            result = database.execute(query)
            return [dict(zip([c[0] for c in result.description], row, strict=True)) for row in result.fetchall()]

    return run


@contextmanager
def sqlite_engine():
    yield _embedded(sqlite3.connect)


@contextmanager
def duckdb_engine():
    yield _embedded(duckdb.connect)


@contextmanager
def postgresql_engine():
    """A server of its own, which listens only on a socket in a temporary folder."""
    programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *arguments, text=None):
            options = {"user": user, "cwd": folder, "capture_output": True, "encoding": "utf-8", "timeout": 120}
            done = subprocess.run([programs / program, *arguments], input=text, **options)
            assert done.returncode == 0, done.stderr
            return done.stdout

        def run(types, rows, query):
            def literal(cell):
                return "NULL" if cell is None else _quoted(str(cell), "'")

            values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
            script = f"CREATE TEMP TABLE data ({_definition(types)}); INSERT INTO data VALUES {values};\n"
            script += f"SELECT json_agg(scored) FROM ({query}) AS scored;"
            return json.loads(call("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", folder, "postgres", text=script))

        call("initdb", "-D", "db", "-E", "UTF8", "--locale=C", "--no-sync")
        call("pg_ctl", "-D", "db", "-l", "log", "-w", "-o", f"-k {folder} -c listen_addresses=", "start")
        try:
            yield run
        finally:
            call("pg_ctl", "-D", "db", "-w", "-m", "immediate", "stop")


@contextmanager
def spark_engine():
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.sql.warehouse.dir": folder,
            "spark.sql.session.timeZone": "America/New_York",
        }
        spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()

        def run(types, rows, query):
            names, file = [f"c{index}" for index in range(len(types))], Path(tempfile.mkdtemp(dir=folder), "rows.json")
            texts = [[None if cell is None else str(cell) for cell in row] for row in rows]
            file.write_text("\n".join(json.dumps(dict(zip(names, row, strict=True))) for row in texts))
            frame = spark.read.json(str(file), schema=", ".join(f"{name} STRING" for name in names))
            kinds = [kind.replace("TEXT", "STRING").replace(" PRECISION", "") for kind in types.values()]
            typed = frame.select([frame[name].cast(kind) for name, kind in zip(names, kinds, strict=True)])
            typed.toDF(*types).createOrReplaceTempView("data")
            scored = spark.sql(query)
            added = [name for name in scored.columns if name not in types]
            return [row.asDict() for row in scored.select("row", *added).collect()]

        try:
            yield run
        finally:
            spark.stop()


ENGINES = {"sqlite": sqlite_engine, "duckdb": duckdb_engine, "postgresql": postgresql_engine, "spark": spark_engine}
SERVERS = ("postgresql", "spark")
