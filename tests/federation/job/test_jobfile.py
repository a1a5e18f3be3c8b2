import pytest
from msgspec.structs import replace

from kanhe._base.errors import InputError, KanheError, UsageError
from kanhe.federation import Identity, Timing, load_job, load_member, save_job
from kanhe.federation.job.approval import describe, ensure_approved
from tests.federation.support import HonestParties


@pytest.fixture(scope="module")
def job():
    return HonestParties(4).job


@pytest.fixture
def edit(job, tmp_path):
    def edit(change):
        save_job(job, path := tmp_path / "job.toml")
        path.write_bytes(change(path.read_text()).encode())
        return load_job(path)

    return edit


def test_the_hash_survives_mail_and_editors_and_follows_the_meaning(job, edit):
    assert (
        edit(lambda text: "\ufeff# Agreed on Monday\r\n" + text.replace("\n", "\r\n")).hash
        == job.hash
    )
    assert edit(lambda text: text.replace("round_deadline = 600.0", "")).hash == job.hash
    assert (
        edit(lambda text: text.replace("600.0", "9")).hash == replace(job, timing=Timing(9.0)).hash
    )
    assert edit(lambda text: text.replace("max_rounds = 5", "max_rounds = 6")).hash != job.hash


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "from a newer kanhe"),
        ("format = 1", "format = 1\nquorum = 2", "with 4 parties the quorum must be 3 to 4"),
        ("max_rounds", "max_round", "unknown field `max_round`"),
        ('name = "b"', 'name = "A"', "the same name"),
        ('name = "b"', 'name = "../b"', r"parties\[1\].name"),
        ('protection = "simulated"', "", "missing required field `protection`"),
        ("learning_rate = 0.1", "learning_rate = nan", "learning_rate"),
    ],
)
def test_a_mistake_is_named(edit, old, new, message):
    with pytest.raises(InputError, match=message):
        edit(lambda text: text.replace(old, new))


def test_two_parties_must_say_that_they_accept_the_risk():
    with pytest.raises(UsageError, match="state a quorum of 2"):
        HonestParties(2)
    assert "each can work out the other's gradient" in describe(HonestParties(2, quorum=2).job)


def test_approval_is_of_one_hash_and_is_remembered(job, tmp_path):
    for given, ask in ((None, None), ("00", None), (None, lambda: False)):
        with pytest.raises(KanheError):
            ensure_approved(job, tmp_path, given, ask)
    ensure_approved(job, tmp_path, None, lambda: True)
    ensure_approved(job, tmp_path, None, None)
    with pytest.raises(UsageError, match="--approve"):
        ensure_approved(replace(job, id="00"), tmp_path, None, None)


def test_a_private_key_is_never_overwritten_or_taken_for_a_public_one(tmp_path):
    (identity := Identity.generate("甲方")).save(tmp_path / "key")
    with pytest.raises(UsageError, match="never overwrites"):
        Identity.generate("other").save(tmp_path / "key")
    with pytest.raises(InputError):
        load_member(tmp_path / "key")
    identity.save_public(tmp_path / "public")
    assert load_member(tmp_path / "public") == Identity.load(tmp_path / "key").member
