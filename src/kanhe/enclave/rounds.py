"""The rules of a round. Whoever calls this is untrusted, so everything is checked here."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import msgspec

from kanhe._base.errors import ProtocolError
from kanhe.attestation.quoting import quote, report_data
from kanhe.enclave.mean import WeightedMean
from kanhe.enclave.multi_krum import MultiKrum
from kanhe.enclave.trimmed_mean import TrimmedMean
from kanhe.protocol import receipts, sealing
from kanhe.protocol.job import Job
from kanhe.protocol.keys import PrivateKeys
from kanhe.protocol.messages import Aggregate, Aggregated, Attestation, Contribution, Secrets
from kanhe.protocol.receipts import Receipt, SignedReceipt, Tally
from kanhe.protocol.vectors import Vector, from_wire, to_wire, wire_buffer

# Within these bounds no weighted sum overflows, and no division by the total weight does.
_LARGEST, _SMALLEST_WEIGHT = 1e15, 1e-15
MOST_TIMES_THE_MEDIAN = 4
_METHODS: dict[str, type[WeightedMean | TrimmedMean | MultiKrum]] = {
    "mean": WeightedMean,
    "trimmed_mean": TrimmedMean,
    "multi_krum": MultiKrum,
}


class Instance:
    """One run of the enclave for one job. Its keys die with it, and it stores nothing."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._keys = PrivateKeys.generate()
        self._id = self._keys.public.fingerprint
        self._last: Receipt | None = None
        self._incoming = wire_buffer(job)
        self._aggregator = _METHODS[job.aggregation.method](
            job.aggregation, job.plan.model.parameters
        )

    def attest(self, nonce: bytes) -> Attestation:
        data = report_data(self._keys.public, self._job.hash, nonce)
        evidence, *endorsements = quote(self._job.protection, data)
        return Attestation(self._keys.public, nonce, evidence, tuple(endorsements))

    def admit(self, request: Aggregate) -> None:
        """Raise unless a quorum of the roster signed for the same, next round."""
        job, contributions = self._job, request.contributions
        members = [contribution.party for contribution in contributions]
        for contribution in contributions:
            what = f"the contribution of {contribution.party}"
            keys = job.keys_of(contribution.party)
            keys.verify(contribution.signature, contribution.statement(job), what)
            if contribution.instance != self._id:
                raise ProtocolError(f"{what} was made for another enclave")
        if members != [name for name in job.names if name in members]:
            raise ProtocolError("contributions must come once each, in roster order")
        if len(members) < job.needed:
            raise ProtocolError(
                f"{len(members)} contributions are below the quorum of {job.needed}"
            )
        if len({(each.round, each.parent, each.closing) for each in contributions}) > 1:
            raise ProtocolError("the contributions are for different rounds")
        first = contributions[0]
        self._check_succession(first)
        if job.votes_needed:
            statement = receipts.vote_statement(job, first.round, first.parent, members)
            for name in members:
                job.keys_of(name).verify(request.votes.get(name, b""), statement, f"{name}'s vote")

    def aggregate(
        self, request: Aggregate, open_payloads: Callable[[], Callable[[memoryview], object]]
    ) -> tuple[Aggregated, Iterator[memoryview]]:
        """Combine one round. `open_payloads` is called once the request has been admitted."""
        self.admit(request)
        first = request.contributions[0]
        opened = {each.party: self._unwrap(each) for each in request.contributions}
        states = Counter(secrets.state for secrets in opened.values() if secrets)
        state = max(states, key=states.__getitem__, default=b"")
        most = self._greatest_weight([each.tally.weight for each in opened.values() if each])
        read_into = open_payloads()
        self._aggregator.reset()
        accepted: dict[str, Tally] = {}
        for contribution in request.contributions:
            secrets = opened[contribution.party]
            vector = None if first.closing else self._unseal(contribution, secrets, read_into)
            if secrets and secrets.state == state and self._is_sound(secrets.tally, vector, first):
                accepted[contribution.party] = secrets.tally
                if vector is not None:
                    self._aggregator.add(vector, min(secrets.tally.weight, most))
        refused = tuple(name for name in opened if name not in accepted)
        if len(accepted) < self._job.needed:
            raise ProtocolError(
                f"round {first.round} has no quorum: what {', '.join(refused)} sent is not "
                "finite, is misshapen or starts from another state"
            )
        update = memoryview(b"") if first.closing else to_wire(self._job, self._aggregator.result())
        tally = _sum_of(list(accepted.values()))
        commitment = receipts.commitment(receipts.next_state(state, update, tally))
        self._last = Receipt(
            first.round, first.parent, tuple(accepted), refused, first.closing, commitment
        )
        return self._release(self._last, Secrets(sealing.new_key(), state, tally), update)

    def _greatest_weight(self, stated: Sequence[float]) -> float:
        """A huge weight on zeros would hold the model still. Two rounds with different members
        would then differ by exactly one party's gradient."""
        weights = sorted(each for each in stated if _SMALLEST_WEIGHT <= each <= _LARGEST)
        if not (self._job.votes_needed and weights):
            return math.inf
        return MOST_TIMES_THE_MEDIAN * weights[(len(weights) - 1) // 2]

    def _check_succession(self, first: Contribution) -> None:
        # A new instance knows no history. The quorum's signatures on round and parent vouch for it.
        last, limit = self._last, self._job.plan.stop.max_rounds
        if last and (last.closing or (first.round, first.parent) != (last.round + 1, last.hash)):
            raise ProtocolError(f"round {first.round} is a replay, or does not follow {last.round}")
        if first.round > limit + first.closing:
            raise ProtocolError(f"the job allows only {limit} rounds")

    def _context(self, contribution: Contribution) -> bytes:
        return sealing.context(
            self._job.hash, self._id, contribution.round, contribution.party, "up"
        )

    def _unwrap(self, contribution: Contribution) -> Secrets | None:
        """None if the party signed nonsense. That is its own fault, and costs only its place."""
        try:
            plain = self._keys.unwrap(contribution.wrapped, self._context(contribution), "a key")
            return msgspec.msgpack.decode(plain, type=Secrets)
        except (ProtocolError, msgspec.DecodeError, UnicodeError):
            return None

    def _unseal(
        self,
        contribution: Contribution,
        secrets: Secrets | None,
        read_into: Callable[[memoryview], object],
    ) -> Vector | None:
        if secrets is None:
            read_into(memoryview(bytearray(sealing.sealed_size(len(self._incoming)))))
            return None
        # The host may have done this, so it ends the round and does not drop the party from it.
        try:
            sealing.unseal(secrets.key, self._context(contribution), read_into, self._incoming)
        except ProtocolError as error:
            raise ProtocolError(f"the contribution of {contribution.party}: {error}") from None
        return from_wire(self._job, self._incoming)

    def _is_sound(self, tally: Tally, vector: Vector | None, first: Contribution) -> bool:
        weights = (tally.weight, tally.validation_weight)
        numbers = [tally.loss, tally.validation_loss, *tally.statistics]
        if vector is not None:
            numbers += [float(vector.min()), float(vector.max())]
        return (
            len(tally.statistics) == (self._job.plan.model.statistics if first.closing else 0)
            and all(weight == 0 or _SMALLEST_WEIGHT <= weight <= _LARGEST for weight in weights)
            and all(abs(number) <= _LARGEST for number in numbers)
        )

    def _release(
        self, receipt: Receipt, secrets: Secrets, update: memoryview
    ) -> tuple[Aggregated, Iterator[memoryview]]:
        job, plain = self._job, msgspec.msgpack.encode(secrets)
        context = sealing.context(job.hash, self._id, receipt.round, "", "down")
        signature = self._keys.sign(receipts.receipt_statement(job, receipt))
        wrapped = {party.name: party.keys.wrap(plain, context) for party in job.parties}
        message = Aggregated(SignedReceipt(receipt, self._id, signature), wrapped)
        return message, sealing.seal(secrets.key, context, update)


def _sum_of(tallies: Sequence[Tally]) -> Tally:
    return Tally(
        math.fsum(tally.weight for tally in tallies),
        math.fsum(tally.loss for tally in tallies),
        math.fsum(tally.validation_weight for tally in tallies),
        math.fsum(tally.validation_loss for tally in tallies),
        tuple(map(math.fsum, zip(*(tally.statistics for tally in tallies), strict=True))),
    )
