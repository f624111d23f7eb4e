"""What the benchmarks share: options, pinning to a core, fresh processes and tables."""

import argparse
import gc
import json
import lzma
import os
import platform
import subprocess
import sys
import sysconfig
import time
from pathlib import Path


def parser(description):
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--data", type=Path, required=True, help="the data pack: a folder with lemma/ and subword/")
    return options


def pin(cores=1):
    """Must come before a peer starts its thread pool."""
    os.environ["RAYON_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(cores)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-cores:])


def start_clock():
    """What was loaded earlier is set aside, so that no contestant pays for collecting it."""
    gc.collect()
    gc.freeze()
    return time.perf_counter()


def touch_memory(megabytes=300):
    """On a virtual machine, a page that the host has taken back is dear. This fetches some before the clock starts."""
    bytes([1]) * (megabytes << 20)


def seconds(call):
    started = start_clock()
    call()
    return time.perf_counter() - started


def in_fresh_process(script, job, python=sys.executable):
    """Run `script --job JSON`, and return the JSON on its last line. If a peer fails, say why and return None."""
    done = subprocess.run([python, script, "--job", json.dumps(job)], capture_output=True, text=True)
    if not done.returncode:
        return json.loads(done.stdout.splitlines()[-1])
    if "wordgrain" in job.values():
        sys.exit(done.stderr)
    print(f"No result for {job}:", *done.stderr.splitlines()[-1:], file=sys.stderr)
    return None


def serve_job(run):
    """The other side of `in_fresh_process`."""
    if sys.argv[1:2] == ["--job"]:
        print(json.dumps(run(**json.loads(sys.argv[2]))))
        sys.exit()


def peak_megabytes(*arguments, folder=None):
    """Of a `wordgrain` command. A small process starts it, since a child inherits its parent's peak."""
    code = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    code += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    command = [sys.executable, "-c", code, sys.executable, "-m", "wordgrain", *map(str, arguments)]
    return int(subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout) / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def read_corpus(data, name, language=None):
    with lzma.open(data / "subword" / "corpus" / f"{name}.jsonl.xz") as lines:
        return [row["text"] for row in map(json.loads, lines) if language in (None, row.get("lang"))]


def source_code():
    """The top level of Python's standard library."""
    return [file.read_text(encoding="utf-8") for file in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))]


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(title, *columns):
    print(f"\n### {title}\n")
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_machine():
    info = Path("/proc/cpuinfo").read_text().splitlines() if Path("/proc/cpuinfo").exists() else []
    model = next((line.partition(":")[2].strip() for line in info if line.startswith("model name")), platform.machine())
    print(f"{model}, Python {platform.python_version()}")


ENGLISH_RESOURCES = [
    "ladec",
    "morpholex",
    "morphynet-standin",
    "dagobert-standin",
    "unimorph-standin",
    "unblend",
    "compoundpiece-standin",
]


def english_data(data):
    """The arguments of `Benchmark` for the paper's metrics."""
    folder = data / "subword"
    return {
        "morphology": [folder / "morphology" / "en" / f"{name}.tsv.xz" for name in ENGLISH_RESOURCES],
        "cognitive": folder / "cognitive" / "en.csv.xz",
        "corpus": folder / "corpus" / "test.jsonl.xz",
    }


def paper_vocabularies(data, size):
    files = {
        "bpe": f"bpe_merge_3_{size}.json.xz",
        "wordpiece": f"wordpiece_5_{size}.json.xz",
        "unigram": f"unigram_likelihood_2_{size}.json.xz",
        "sage": f"sage_initunigram_firstspace_10_{size}.vocab.xz",
    }
    return {name: data / "subword" / "vocabs" / file for name, file in files.items()}
