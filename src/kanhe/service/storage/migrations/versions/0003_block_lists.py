"""Add the block lists. The service then adds the documents of earlier forged verdicts."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "3", "2"


def upgrade() -> None:
    op.create_table(
        "blocks",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("document", sa.LargeBinary(), nullable=True),
        sa.Column("case_token", sa.Text(), nullable=True),
        sa.Column("merchant", sa.LargeBinary(), nullable=True),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest", "source"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_blocks_case_token"), "blocks", ["case_token"])
    op.create_index(op.f("ix_blocks_merchant"), "blocks", ["merchant"])
    op.create_table(
        "block_marks",
        sa.Column("mark", sa.BigInteger(), nullable=False),
        sa.Column("block_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["block_id"], ["blocks.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("mark", "block_id"),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_block_marks_block_id"), "block_marks", ["block_id"])
    op.execute(
        "INSERT INTO settings (name, value) "
        "SELECT 'upgrade to 3', '' WHERE EXISTS (SELECT 1 FROM cases WHERE verdict = 'forged')"
    )
