"""The API for the block lists. Numbers travel only in bodies, as proxies log addresses."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Request
from fastapi.concurrency import run_in_threadpool

from kanhe._base.errors import InputError
from kanhe.service import block_lists
from kanhe.service.auth.api_keys import Caller
from kanhe.service.storage.store import Store
from kanhe.service.web.api import schemas
from kanhe.service.web.forms import read_json
from kanhe.service.web.middleware import ThisService, needing
from kanhe.service.web.problems import ERRORS

router = APIRouter(responses=ERRORS)
Blocker = Annotated[Caller, needing("block")]
_BODY = schemas.body_of("application/json", schemas.BlockChange.model_json_schema())


@router.post("/v1/blocks", openapi_extra=_BODY)
async def block(request: Request, service: ThisService, caller: Blocker) -> schemas.Added:
    """Adds credit codes, ID numbers, or the documents of assessments. A repeat adds nothing."""
    change = await read_json(request, schemas.BlockChange)
    return schemas.Added(
        await run_in_threadpool(_apply, service.store, change, caller, adding=True)
    )


@router.post("/v1/blocks/removals", openapi_extra=_BODY)
async def unblock(request: Request, service: ThisService, caller: Blocker) -> schemas.Removed:
    """Removes credit codes, ID numbers, or the documents of assessments, whoever added them."""
    change = await read_json(request, schemas.BlockChange)
    return schemas.Removed(
        await run_in_threadpool(_apply, service.store, change, caller, adding=False)
    )


@router.get("/v1/blocks")
def list_blocks(
    service: ThisService,
    _: Blocker,
    limit: Annotated[int, Query(ge=1, le=1000)] = 200,
    after: schemas.After = "",
) -> schemas.Blocks:
    """The oldest first. The numbers cannot be listed, because only their hashes are stored."""
    rows = block_lists.page(service.store, int(after or 0), limit + 1)
    following = str(rows[-2].id) if len(rows) > limit else None
    return schemas.Blocks(rows[:limit], following)


@router.delete("/v1/blocks/{number}")
def remove_an_entry(
    number: Annotated[int, Path(ge=0, lt=2**31)], service: ThisService, caller: Blocker
) -> schemas.Removed:
    """Removes the entry that has this `id` in the list."""
    if not block_lists.remove_ids(service.store, [number], caller.actor):
        raise HTTPException(404, "there is no such entry")
    return schemas.Removed(1)


def _apply(store: Store, change: schemas.BlockChange, caller: Caller, *, adding: bool) -> int:
    try:
        if change.kind != "case":
            placed = ((f"value {place}", each) for place, each in enumerate(change.values, 1))
            entries = block_lists.numbers(store, change.kind, placed)
        elif adding:
            entries = block_lists.documents_of_cases(store, change.values)
        else:
            return block_lists.remove_cases(store, change.values, caller.actor)
    except InputError as error:
        raise HTTPException(422, str(error)) from None
    return (block_lists.add if adding else block_lists.remove_numbers)(store, entries, caller.actor)
