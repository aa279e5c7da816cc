"""Invented one-sentence decisions to fill a large store. They share its jargon and settle no proposal."""

import random

_AREAS = (
    "billing payroll inventory booking shipping loyalty catalogue onboarding grants licensing pensions "
    "library parking housing tribunal census visa tax benefits fleet ticketing survey returns rota audit "
    "forecasting procurement referral warranty archive"
)
_PARTS = "service API worker database dashboard pipeline cluster importer module scheduler gateway repository"
_VERBS = "stores validates sorts exports rejects merges groups numbers caches labels counts publishes"
_THINGS = (
    "invoices drafts receipts appointments quotes vouchers applications permits timesheets refunds parcels "
    "contracts claims reminders complaints bids tariffs shifts orders accounts records requests files events"
)
_WAYS = (
    "by postcode, in order of arrival, once each night, in its own table, before they are approved, "
    "in batches of fifty, for each environment, with a Python script, only in production, "
    "by the owning team, on a single instance, as plain text, behind the load balancer, "
    "without a manual step, at the month's end, in the nearest region, under a short name, "
    "from a shared template, when a user asks, after each release"
)


def routine(number: int) -> str:
    chance = random.Random(number)
    area, part, verb, things = (chance.choice(each.split()) for each in (_AREAS, _PARTS, _VERBS, _THINGS))
    return f"The {area} {part} {verb} {things} {chance.choice(_WAYS.split(', '))}."


def routine_turtle(number: int) -> str:
    return (
        f'<urn:example:routine{number}> a cam:Decision ; cam:chose "{routine(number)}" ;'
        ' cam:provenance "declared" ; cam:declaredBy "benchmark" .\n'
    )
