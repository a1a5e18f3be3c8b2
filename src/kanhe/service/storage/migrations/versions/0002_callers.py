"""Add each case's caller and each master key's proof. `upgrading.py` does the rest."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "2", "1"


def upgrade() -> None:
    op.add_column("master_keys", sa.Column("proof", sa.LargeBinary(), nullable=True))
    op.add_column("cases", sa.Column("caller", sa.Text(), nullable=True))
    op.execute(
        "UPDATE cases SET caller = "
        "(SELECT min(actor) FROM trail WHERE subject = cases.token AND action = 'submitted')"
    )
    op.execute(
        "INSERT INTO settings (name, value) "
        "SELECT 'upgrade to 2', '' WHERE EXISTS (SELECT 1 FROM master_keys)"
    )
