"""A whole assessment against stock RapidOCR's OCR alone, on the same files and cores.

Stock runs both ways: as one process with its default threads, and as a process for each core,
which is faster. The ratio is against the better. Start-up is inside every timing.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import kanhe
from benchmarks import realdata
from kanhe._base.processes.children import usable_cores

KANHE = [sys.executable, "-m", "kanhe"]
STOCK = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
from rapidocr import RapidOCR
threads = {"EngineConfig.onnxruntime.intra_op_num_threads": int(sys.argv[1])}
engine = RapidOCR(params={"Global.log_level": "critical", **threads})
for file in sys.argv[2:]:
    engine(file)
"""


def timed(*commands, home=None):
    """Seconds until all of `commands` have ended, each with an empty cache."""
    with tempfile.TemporaryDirectory() as fresh:
        environment = os.environ | {"KANHE_HOME": str(home or fresh)}
        began = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        running = [subprocess.Popen(each, env=environment, **quiet) for each in commands]
        if any(each.wait() for each in running):
            raise SystemExit(f"failed: {commands[0][:5]}")
        return time.perf_counter() - began


def manifest_of(files, path):
    path.write_text("submission,file\n" + "".join(f"s{i},{file}\n" for i, file in enumerate(files)))
    return path


def small_model(folder):
    data = kanhe.synthesise(folder / "data", parties=1, submissions=8)
    return kanhe.train(data.parties[0], out=folder / "model.kanhe", rounds=2).path


def throughput(files, model, folder):
    cores, manifest = usable_cores(), manifest_of(files, folder / "all.csv")
    seconds = {
        "stock_threads": timed([sys.executable, "-c", STOCK, "-1", *files]),
        "stock_processes": timed(
            *([sys.executable, "-c", STOCK, "1", *files[i::cores]] for i in range(cores))
        ),
        "kanhe_cli": timed([*KANHE, "assess", "--manifest", manifest, "--model", model, "--json"]),
        "kanhe_cli_no_model": timed(
            [*KANHE, "assess", "--manifest", manifest, "--model", "none", "--json"]
        ),
        "kanhe_cli_no_scope": timed(
            [*KANHE, "assess", "--manifest", manifest, "--model", model, "--json", "--no-scope"]
        ),
        "kanhe_cli_no_model_no_scope": timed(
            [*KANHE, "assess", "--manifest", manifest, "--model", "none", "--json", "--no-scope"]
        ),
    }
    began = time.perf_counter()
    with kanhe.Assessor(model, cache=False) as assessor:
        list(assessor.assess_all(kanhe.read_manifest(manifest)))
    seconds["kanhe_python"] = time.perf_counter() - began
    best_stock = min(seconds["stock_threads"], seconds["stock_processes"])
    return {
        "files": len(files),
        "files_per_second": {name: round(len(files) / each, 2) for name, each in seconds.items()},
        "speedup": round(best_stock / seconds["kanhe_cli"], 2),
        "speedup_no_model": round(best_stock / seconds["kanhe_cli_no_model"], 2),
        "speedup_over_default_stock": round(seconds["stock_threads"] / seconds["kanhe_cli"], 2),
    }


def start_up(file, model):
    runs = {
        "help": ["--help"],
        "one_file": ["assess", file, "--model", "none"],
        "one_file_with_model": ["assess", file, "--model", model],
    }
    return {
        name: round(statistics.median(timed([*KANHE, *words]) for _ in range(5)), 2)
        for name, words in runs.items()
    }


def peak_memory(files, count, model, folder):
    manifest = manifest_of([files[i % len(files)] for i in range(count)], folder / "many.csv")
    return peak_megabytes(
        [*KANHE, "assess", "--manifest", manifest, "--model", model, "--json", "--no-cache"]
    )


def peak_megabytes(command):
    """Summed over the process and its workers."""
    import psutil

    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        try:
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children()]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.2)
    if process.returncode:
        raise SystemExit(f"failed: {command[:5]}")
    return peak >> 20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true", help="also run 100 and 1,000 files")
    parser.add_argument("--model", type=Path, help="by default, one is trained for two rounds")
    options = parser.parse_args()
    files = [str(row["path"].resolve()) for row in realdata.licences()]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KANHE_HOME"] = str((folder := Path(scratch)) / "home")
        model = options.model or small_model(folder)
        figures = {"start_up_seconds": start_up(files[2], model)}
        if options.memory:
            figures["peak_megabytes"] = {
                n: peak_memory(files, n, model, folder) for n in (100, 1000)
            }
        print(json.dumps(figures | throughput(files, model, folder)))


if __name__ == "__main__":
    main()
