"""A job in plain words, and a party's approval of it."""

from collections.abc import Callable
from pathlib import Path

from kanhe._base.errors import KanheError, UsageError
from kanhe._base.files import write_file
from kanhe._base.paths import private_directory
from kanhe.enclave.rounds import MOST_TIMES_THE_MEDIAN
from kanhe.federation.job.identity import short_fingerprint
from kanhe.federation.privacy.accounting import check_budget
from kanhe.protocol.job import Job

_HARDWARE = (
    "Only the approved code, in {}. This machine checks the vendor's evidence before it sends "
    "anything. You trust {} and that code, but not the coordinator or its operator."
)
PROTECTIONS = {
    "nitro": _HARDWARE.format("an AWS Nitro Enclave", "AWS"),
    "tdx": _HARDWARE.format("an Intel TDX trust domain", "Intel"),
    "sev-snp": _HARDWARE.format("an AMD SEV-SNP guest", "AMD"),
    "masked": (
        "Nobody: it is masked, and the masks cancel only in the sum. So nobody can check it, "
        "and there is NO DEFENCE against a party that poisons the model."
    ),
    "simulated": (
        "The coordinator's process sees only ciphertext. But the enclave is SIMULATED: it is an "
        "ordinary process, so whoever controls its machine can read your gradients. Use this for "
        "trials only."
    ),
}


def describe(job: Job) -> str:
    plan, count = job.plan, len(job.parties)
    members = [f"{each.name}  [{short_fingerprint(each.keys)}]" for each in job.parties]
    host = f"{job.coordinator.name}  [{short_fingerprint(job.coordinator.keys)}]"
    quorum = "all the parties" if job.needed == count else f"{job.needed} of the {count} parties"
    sent = (
        "a gradient"
        if plan.optimiser.local_steps == 1
        else f"the result of {plan.optimiser.local_steps} training steps"
    )
    readers = [
        PROTECTIONS[job.protection],
        f"The other parties see only sums over {quorum}, and the final model.",
        *(
            ["With two parties in a sum, each can work out the other's gradient."]
            * (job.needed == 2)
        ),
        *_changing_members(job),
        _privacy(job),
    ]
    sections = {
        "Who takes part (compare each fingerprint with its owner)": [
            *members,
            f"Coordinator: {host}, at {job.address}",
        ],
        "What leaves this machine": [
            "No document, field or label.",
            f"Each round, encrypted: {sent} of the model {plan.model.name} "
            f"({plan.model.parameters:,} numbers), with your losses and counts of examples.",
            "At the end, encrypted: counts from your held-out data.",
        ],
        "What training starts from": [_start(job)],
        "Who can read it": readers,
        "Enclave code that is allowed": list(job.measurements) or ["There is no enclave."],
        "How much each party counts": _weights(job),
        "Against poisoning": [_defence(job)],
        "When training stops": _stops(job),
    }
    parts = [
        f"{title}\n" + "\n".join(f"  {line}" for line in lines) for title, lines in sections.items()
    ]
    return "\n\n".join([f"Job {job.hash.hex()}", *parts])


def ensure_approved(
    job: Job, directory: Path, approved_hash: str | None, ask: Callable[[], bool] | None
) -> None:
    """Raise unless the job is approved: by hash, through `ask`, or on an earlier run."""
    check_budget(job.plan)
    record = directory / f"approved-{job.hash.hex()}"
    if approved_hash is not None:
        if approved_hash.strip().lower() != job.hash.hex():
            raise KanheError("the approved hash is not this job's; the job file may have changed")
    elif not record.exists():
        if ask is None:
            raise UsageError(f"read the job above; to approve it, add --approve {job.hash.hex()}")
        if not ask():
            raise KanheError("the job was not approved, and nothing was sent")
    private_directory(directory)
    write_file(record, b"")


def _start(job: Job) -> str:
    if base := job.plan.model.settings.get("base_model"):
        return f"The base model, which comes with kanhe. Its file's SHA-256 is {base}."
    if earlier := job.plan.model.settings.get("continues_from"):
        return f"An earlier model, which you give with --from. Its file's SHA-256 is {earlier}."
    return f"Initial weights with the digest {job.plan.model.start}."


def _weights(job: Job) -> list[str]:
    rules, settings = job.aggregation, job.plan.model.settings
    if rules.tolerate:
        return ["All count equally, whatever the size of their data."]
    if job.plan.privacy:
        return ["Each merchant counts equally, so a party counts by how many merchants it has."]
    if {"pages", "batch_size"} <= settings.keys():
        lines = [
            "All count equally, whatever the size of their data: in a step, each brings "
            f"{settings['pages']} pages, or later up to {settings['batch_size']} documents.",
            "So a small party's documents are each used far more often than a large party's, "
            "and the model can reveal more about them.",
        ]
    else:
        lines = ["Each counts by the weight that it states, usually its examples in that round."]
    if rules.max_weight:
        lines.append(f"A stated weight above {rules.max_weight:g} counts as {rules.max_weight:g}.")
    if job.votes_needed:
        lines.append(f"No weight counts as more than {MOST_TIMES_THE_MEDIAN} times the median.")
    elif not rules.max_weight:
        lines.append("No limit is set, so a party can state a weight that outweighs all others.")
    return lines


def _changing_members(job: Job) -> list[str]:
    if not job.votes_needed:
        return []
    slowing = (
        "slow the model, but only within the limits on weight and length"
        if job.aggregation.clip_norm or job.aggregation.tolerate
        else "nearly stop the model with one huge gradient, as the job sets no clip_norm"
    )
    return [
        "The coordinator can leave you out of one round and put you in the next. A party that "
        "works with it can subtract the two sums, and so ESTIMATE YOUR GRADIENT.",
        "The less the model and the batches change between rounds, the closer that estimate is. "
        f"The party can {slowing}. A quorum of all the parties prevents this.",
    ]


def _privacy(job: Job) -> str:
    if (privacy := job.plan.privacy) is None:
        return (
            "There is no differential privacy: sums and models can reveal something of their data."
        )
    return (
        f"Each merchant has differential privacy, with epsilon {privacy.epsilon:g} and delta "
        f"{privacy.delta:g} for the whole job. Counts have noise added, and no loss is sent."
    )


def _defence(job: Job) -> str:
    rules = job.aggregation
    if not job.has_enclave:
        return "Nothing."
    if rules.tolerate:
        return f"The update withstands {rules.tolerate} poisoning parties ({rules.method})."
    clipped = f" It clips each to length {rules.clip_norm:g}." if rules.clip_norm else ""
    return f"The enclave refuses gradients that are not finite.{clipped} A party can still bias it."


def _stops(job: Job) -> list[str]:
    stop = job.plan.stop
    lines = [f"After {stop.max_rounds} rounds at most."]
    if stop.target_loss is not None:
        lines.append(f"Sooner, if the loss falls to {stop.target_loss:g}.")
    if stop.patience is not None:
        lines.append(f"Sooner, if the loss does not improve for {stop.patience} rounds.")
    return [*lines, f"It pauses if nothing moves for {job.timing.give_up_after:g} seconds."]
