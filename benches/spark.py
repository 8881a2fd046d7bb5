"""Times `tfidf_index.spark.build` beside Spark ML's TF-IDF, on one session and one Parquet table.

    python benches/spark.py large.jsonl

Needs Java, and a release build of the package with its `spark` extra. Spark ML runs Tokenizer,
CountVectorizer, IDF and Normalizer with their defaults, and writes ids and vectors as Parquet.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow.json
import pyarrow.parquet
from pyspark.ml import Pipeline
from pyspark.ml.feature import IDF, CountVectorizer, Normalizer, Tokenizer
from pyspark.sql import DataFrame, SparkSession

import tfidf_index.spark

WARM_UP_ROWS = 20_000


def spark_ml(table: DataFrame, path: str) -> None:
    stages: list[Any] = [
        Tokenizer(inputCol="text", outputCol="words"),
        CountVectorizer(inputCol="words", outputCol="counts"),
        IDF(inputCol="counts", outputCol="weights"),
        Normalizer(inputCol="weights", outputCol="vector"),
    ]
    Pipeline(stages=stages).fit(table).transform(table).select("id", "vector").write.parquet(path)


BUILDS: dict[str, Callable[[DataFrame, str], object]] = {
    "tfidf-index": tfidf_index.spark.build,
    "Spark ML": spark_ml,
}


def write_parquet(rows: pyarrow.Table, directory: Path, files: int) -> str:
    directory.mkdir()
    size = -(-len(rows) // files)
    for part in range(files):
        pyarrow.parquet.write_table(rows.slice(part * size, size), directory / f"{part}.parquet")
    return str(directory)


def measure(args: argparse.Namespace, directory: Path) -> None:
    rows = pyarrow.json.read_json(args.corpus).select(["id", "text"])
    tables = {
        "warm-up": write_parquet(rows.slice(0, WARM_UP_ROWS), directory / "few", args.cores),
        f"{len(rows):,} rows": write_parquet(rows, directory / "all", args.cores),
    }
    del rows
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.driver.memory": args.memory,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    builder = SparkSession.builder.master(f"local[{args.cores}]").config(map=settings)
    with builder.getOrCreate() as spark:
        spark.sparkContext.setLogLevel("ERROR")
        for label, table in tables.items():
            seconds = []
            for name, build in BUILDS.items():
                output, started = Path(f"{table} {name}"), time.perf_counter()
                build(spark.read.parquet(table), str(output))
                seconds.append(time.perf_counter() - started)
                size = sum(file.stat().st_size for file in output.rglob("*") if file.is_file())
                print(f"{label}, {name}: {seconds[-1]:.1f} s, {size / 1e6:.0f} MB", flush=True)
            print(f"{label}: {seconds[1] / seconds[0]:.1f} times as fast")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="JSON Lines with `id` and `text`")
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("--memory", default="8g", help="the JVM's heap")
    with tempfile.TemporaryDirectory() as directory:
        measure(parser.parse_args(), Path(directory))
