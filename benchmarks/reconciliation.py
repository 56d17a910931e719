"""The model calls and input tokens of reconciling the sample bank statement, and of ten times as many rows.

    python -m benchmarks.reconciliation [--invoices 2000] [--requests FILE]

A scripted model does the job, and its workbook is compared with mismatches that plain Python works out. Tokens are
counted on the requests' JSON, by the built-in model's tokenizer. --requests saves those of the smaller job.
"""

import argparse
import asyncio
import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from glassdesk.inference.embedded.model import DEFAULT_MODEL
from glassdesk.toolbox.config import bundled
from glassdesk.wiring import build_runtime
from tests.support.desk import NOWHERE, ROOT
from tests.support.in_process import scripted_settings
from tests.support.reconciliation import Accountant, read_mismatches, reconcile, work_out_mismatches

MAX_CALLS = 6
MAX_TOKENS = 40_000
MAX_GROWTH = 0.05

_FILL = "import company, sys, trade\nwith company.transaction() as db: trade.fill(db, int(sys.argv[1]))"


async def run_job(folder, invoice_count):
    """Returns the model's requests and the number of mismatches, once the workbook has proved right."""
    with Accountant() as model:
        settings = scripted_settings(folder, model, demo=True, weather_url=NOWHERE)
        env = os.environ | {"GLASSDESK_DATA_DIR": str(settings.data_dir)}
        await anyio.run_process([sys.executable, "-c", _FILL, str(invoice_count)], cwd=ROOT / "tools", env=env)
        statement = await bundled.write_sample_file(settings, "bank_statement.csv")
        async with build_runtime(settings).running() as runtime:
            await runtime.toolbox.settled(await runtime.accounts.first_admin())
            found = await read_mismatches(runtime, await reconcile(runtime, statement))
    assert found == work_out_mismatches(settings.data_dir, statement), "the workbook is wrong"
    return model.requests, len(found)


def count_tokens(request, tokenizer):
    return sum(len(tokenizer.encode(json.dumps(request[part], ensure_ascii=False))) for part in ("messages", "tools"))


def main(options):
    tokenizer = Tokenizer.from_file(hf_hub_download(DEFAULT_MODEL, "tokenizer.json"))
    totals = []
    for invoice_count in (options.invoices, options.invoices * 10):
        with TemporaryDirectory() as folder:
            requests, mismatches = asyncio.run(run_job(Path(folder), invoice_count))
        if options.requests and not totals:
            options.requests.write_text(json.dumps(requests, indent=1, ensure_ascii=False))
        tokens = [count_tokens(request, tokenizer) for request in requests]
        totals.append(sum(tokens))
        print(f"{invoice_count:,} invoices: exactly the right {mismatches} mismatches")
        print(f"  {len(requests)} model calls, {sum(tokens):,} input tokens: {tokens}")
        assert len(requests) <= MAX_CALLS
    growth = totals[1] / totals[0] - 1
    print(f"Ten times the rows: {growth:+.1%} tokens")
    assert totals[0] <= MAX_TOKENS
    assert growth < MAX_GROWTH


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--invoices", type=int, default=2000)
    parser.add_argument("--requests", type=Path)
    main(parser.parse_args())
