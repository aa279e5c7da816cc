"""The types of what Camayoc returns, and of the parts of `Memory`, for annotations.

Most results are plain dictionaries at run time. A later release may add members to them, and values to a
`Literal`. Arguments take plain `str`. Get a part from a handle, as in `memory.facts`, and never make one.
"""

from typing import TYPE_CHECKING

from camayoc._base.errors import Violation
from camayoc._governance.audit.audit import Audit, Signatory
from camayoc._governance.audit.backups import Backup
from camayoc._governance.audit.checkpoints import Checkpoint
from camayoc._governance.audit.checks import AuditProblem
from camayoc._governance.audit.exporting import Exported
from camayoc._governance.changes import Changes, TripleChange
from camayoc._governance.corrections import Ended, Undone
from camayoc._governance.differences import Difference, Wording
from camayoc._governance.log import LogEntry, LoggedSubject, Relation
from camayoc._governance.proof.prove import ProbeOutcome, ProbeResult, Proof
from camayoc._governance.purge import Purged
from camayoc._governance.review import Effect, Pending, Promoted, Said, Summary
from camayoc._governance.shapes import ChangedShapes, ListedShapes, Shapes, ShapesStatus
from camayoc._governance.sharing.keys import Key
from camayoc._governance.sharing.packs import Packs
from camayoc._governance.sharing.receive import Received
from camayoc._governance.sharing.sync import Synced, Unlisted
from camayoc._governance.tokens import NewToken, Token, TokenRole, Tokens
from camayoc._governance.why import Link, RecordState, Version, Why
from camayoc._knowledge.checks.results import (
    BrokenReference,
    CheckReport,
    CheckViolation,
    CheckWarning,
    CheckWarningKind,
    RelatedDecision,
)
from camayoc._knowledge.decisions.applying import Applies, Rule
from camayoc._knowledge.decisions.candidates import Match, MatchPart
from camayoc._knowledge.decisions.chain import Step
from camayoc._knowledge.decisions.decisions import Decisions
from camayoc._knowledge.decisions.discovery import Discovered
from camayoc._knowledge.decisions.rows import Decision, Origin
from camayoc._knowledge.decisions.settled import Settled, SettledMethod, SettledVerdict
from camayoc._knowledge.deployments import Deployment, Deployments
from camayoc._knowledge.dropped import Dropped
from camayoc._knowledge.facts.calibration import Calibration, Recalibrator, ReliabilityBin
from camayoc._knowledge.facts.facts import Facts, Verified, VerifyOutcome
from camayoc._knowledge.facts.queries import Conflicts, PastCheck
from camayoc._knowledge.facts.recall import (
    BoundGround,
    Checked,
    CheckOutcome,
    Groundedness,
    GroundednessState,
    GroundKind,
    Reading,
    Recalled,
    SetMember,
    Stale,
    Ticked,
)
from camayoc._knowledge.jev.bench import BenchGroup, BenchReport, BenchRequest, BenchRow
from camayoc._knowledge.jev.questions import JevAnswer, JevRequest, JevResult, JevUsage
from camayoc._knowledge.lessons import Lesson
from camayoc._knowledge.notes import Note, Notes
from camayoc._knowledge.questions.asking import ListedQuestion, ParameterType, QuestionParameter
from camayoc._knowledge.questions.competency import AreaCoverage, Coverage, CoveredQuestion, MappedQuestion
from camayoc._knowledge.questions.loading import QuestionProblem, QuestionState, StoredQuery
from camayoc._knowledge.questions.matching import CoverageLevel, MatchedQuestion, MatchMethod, QuestionMatch
from camayoc._knowledge.terraform import Applied
from camayoc._knowledge.work.blocked_by import Blocked, BlockedVerdict, Blocker, BlockerState
from camayoc._knowledge.work.review_due import Due, DueBasis
from camayoc._knowledge.work.work import Watched, Work, WorkResponse
from camayoc._model.change import Consent, Provenance, Write, WriterRole, WriteStatus
from camayoc._model.packs import PackVerdict, RecordVerdict, SharedPack, Signature, SignedRecord
from camayoc._model.standing import DecisionStatus
from camayoc._model.terms import Literal as RdfLiteral
from camayoc._model.terms import Term
from camayoc._store.attribution import Writer
from camayoc._store.graph.results import (
    QueryForm,
    Results,
    Row,
    SparqlBindings,
    SparqlHead,
    SparqlJson,
    SparqlTerm,
)
from camayoc._store.importing import Imported, Remark
from camayoc._store.rulings import Outcome
from camayoc._store.search.embed_queue import Progress
from camayoc._store.search.lookups import Found, FoundRecord
from camayoc._store.status import FileProblem, FollowingStatus, Plane, Status
from camayoc._store.synced import SyncStatus
from camayoc._store.writing import Written

if TYPE_CHECKING:
    from rdflib import Graph
else:

    def __getattr__(name: str) -> object:
        """rdflib is slow to import, and only `Memory.graph` needs it."""
        if name != "Graph":
            raise AttributeError(f"module 'camayoc.types' has no attribute {name!r}")
        from rdflib import Graph

        return Graph


__all__ = [
    "Applied",
    "Applies",
    "AreaCoverage",
    "Audit",
    "AuditProblem",
    "Backup",
    "BenchGroup",
    "BenchReport",
    "BenchRequest",
    "BenchRow",
    "Blocked",
    "BlockedVerdict",
    "Blocker",
    "BlockerState",
    "BoundGround",
    "BrokenReference",
    "Calibration",
    "ChangedShapes",
    "Changes",
    "CheckOutcome",
    "CheckReport",
    "CheckViolation",
    "CheckWarning",
    "CheckWarningKind",
    "Checked",
    "Checkpoint",
    "Conflicts",
    "Consent",
    "Coverage",
    "CoverageLevel",
    "CoveredQuestion",
    "Decision",
    "DecisionStatus",
    "Decisions",
    "Deployment",
    "Deployments",
    "Difference",
    "Discovered",
    "Dropped",
    "Due",
    "DueBasis",
    "Effect",
    "Ended",
    "Exported",
    "Facts",
    "FileProblem",
    "FollowingStatus",
    "Found",
    "FoundRecord",
    "Graph",
    "GroundKind",
    "Groundedness",
    "GroundednessState",
    "Imported",
    "JevAnswer",
    "JevRequest",
    "JevResult",
    "JevUsage",
    "Key",
    "Lesson",
    "Link",
    "ListedQuestion",
    "ListedShapes",
    "LogEntry",
    "LoggedSubject",
    "MappedQuestion",
    "Match",
    "MatchMethod",
    "MatchPart",
    "MatchedQuestion",
    "NewToken",
    "Note",
    "Notes",
    "Origin",
    "Outcome",
    "PackVerdict",
    "Packs",
    "ParameterType",
    "PastCheck",
    "Pending",
    "Plane",
    "ProbeOutcome",
    "ProbeResult",
    "Progress",
    "Promoted",
    "Proof",
    "Provenance",
    "Purged",
    "QueryForm",
    "QuestionMatch",
    "QuestionParameter",
    "QuestionProblem",
    "QuestionState",
    "RdfLiteral",
    "Reading",
    "Recalibrator",
    "Recalled",
    "Received",
    "RecordState",
    "RecordVerdict",
    "RelatedDecision",
    "Relation",
    "ReliabilityBin",
    "Remark",
    "Results",
    "Row",
    "Rule",
    "Said",
    "SetMember",
    "Settled",
    "SettledMethod",
    "SettledVerdict",
    "Shapes",
    "ShapesStatus",
    "SharedPack",
    "Signatory",
    "Signature",
    "SignedRecord",
    "SparqlBindings",
    "SparqlHead",
    "SparqlJson",
    "SparqlTerm",
    "Stale",
    "Status",
    "Step",
    "StoredQuery",
    "Summary",
    "SyncStatus",
    "Synced",
    "Term",
    "Ticked",
    "Token",
    "TokenRole",
    "Tokens",
    "TripleChange",
    "Undone",
    "Unlisted",
    "Verified",
    "VerifyOutcome",
    "Version",
    "Violation",
    "Watched",
    "Why",
    "Wording",
    "Work",
    "WorkResponse",
    "Write",
    "WriteStatus",
    "Writer",
    "WriterRole",
    "Written",
]
