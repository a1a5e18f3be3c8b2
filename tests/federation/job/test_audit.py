import copy

import pytest
from msgspec.structs import replace

from kanhe._base.errors import KanheError
from kanhe.federation import audit
from kanhe.federation.job.ledger import ledger_path, load_ledger, save_ledger
from tests.federation.support import make_federation, model_of


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with make_federation(tmp_path_factory.mktemp("audited")) as run:
        run.start_all()
        run.wait()
        yield run


def tamperings(ledger):
    def with_receipts(receipts):
        return replace(ledger, receipts=receipts)

    receipts = ledger.receipts
    for i, signed in enumerate(receipts):
        before, after, body = receipts[:i], receipts[i + 1 :], signed.receipt
        yield with_receipts(before + after)
        yield with_receipts([*before, signed, signed, *after])
        yield with_receipts(before)
        for j in range(i):
            swapped = copy.copy(receipts)
            swapped[i], swapped[j] = swapped[j], swapped[i]
            yield with_receipts(swapped)
        changes = {
            "round": body.round + 1,
            "parent": bytes(32),
            "commitment": bytes(32),
            "closing": not body.closing,
        }
        changes |= {"contributors": body.contributors[::-1], "refused": ("party-1",)}
        for field, value in changes.items():
            yield with_receipts(
                [*before, replace(signed, receipt=replace(body, **{field: value})), *after]
            )
        for field in ("signature", "instance")[: 1 + bool(ledger.attestations)]:
            yield with_receipts([*before, replace(signed, **{field: bytes(32)}), *after])
    for instance, attestation in ledger.attestations.items():
        for change in ({"nonce": bytes(32)}, {"evidence": b""}):
            yield replace(ledger, attestations={instance: replace(attestation, **change)})
    first, second, _ = ledger.endorsements.values()
    yield replace(ledger, endorsements=dict(list(ledger.endorsements.items())[:2]))
    yield replace(ledger, endorsements=dict.fromkeys(ledger.endorsements, first))
    yield replace(ledger, endorsements=ledger.endorsements | {"stranger": second})


def test_any_altered_missing_or_reordered_receipt_fails(run, tmp_path):
    ledger = load_ledger(ledger_path(model_of(run)))
    save_ledger(ledger, path := tmp_path / "receipts.json")
    assert len(audit(run.job, model_of(run), path).receipts) == 6
    for tampered in tamperings(ledger):
        save_ledger(tampered, path)
        with pytest.raises(KanheError):
            audit(run.job, model_of(run), path)


def test_another_model_fails(run, tmp_path):
    (tmp_path / "other").write_bytes(model_of(run).read_bytes()[:-1] + b"!")
    with pytest.raises(KanheError, match="not the one that a quorum of parties signed"):
        audit(run.job, tmp_path / "other", ledger_path(model_of(run)))


def test_another_job_fails(run):
    with pytest.raises(KanheError, match="from another job"):
        audit(replace(run.job, id="00"), model_of(run))


def test_the_coordinator_s_copy_serves_too(run):
    assert audit(run.job, model_of(run), run.directory / "coordinator/receipts.json").closed
