"""Every limit, with its unit."""

RECORD_BYTES = 1_000_000
FILE_BYTES = 256_000_000
NESTING_DEPTH = 64
QUERY_SECONDS = 30.0
QUERY_ROWS = 10_000
LOCK_SECONDS = 30.0
READ_BACK_SECONDS = 10.0
SCRUB_SECONDS = 5.0
VIOLATIONS_SHOWN = 50
QUERY_CHARACTERS = 100_000
QUERIES_AT_ONCE = 8
QUERY_MEMORY_BYTES = 4_000_000_000
ANSWER_BYTES = 256_000_000
PROBLEMS_SHOWN = 1_000
SERVICE_MANAGER_SECONDS = 120.0
EXCERPT_CHARACTERS = 300
YAML_ALIAS_CHARACTERS = 1_000_000
SYNTAX_QUERY_SECONDS = 10.0
KEN_FACT_BYTES = 16_000_000
SOURCE_SECONDS = 10.0
SOURCE_BYTES = 10_000_000
SCRIPT_BYTES = 250_000
REDIRECTS = 10
STDERR_BYTES = 64_000
GIT_USER_SECONDS = 5.0
MODEL_HUB_SECONDS = 5.0
MODEL_RETRY_SECONDS = 3_600.0
JEV_SECONDS = 30.0
JEV_OPTIONS = 255
JEV_LEVELS = 10
# Jev's tokenizer is not public. Its 32,000 tokens for the state and a question, at a generous 6 bytes each.
JEV_REQUEST_BYTES = 192_000
# Its 64,000 tokens for a request of many questions, at a cautious 2 bytes each.
JEV_BATCH_BYTES = 128_000
JEV_ERROR_CHARACTERS = 1_000
QUESTION_FILE_BYTES = 1_000_000
QUESTION_CHARACTERS = 2_000
JEV_QUESTIONS = 50
JEV_SHORTLIST = 200
JEV_DECISION_CHARACTERS = 2_000
AGENT_WRITES_PER_MINUTE = 10_000
REPLY_CHARACTERS = 8_000
NONBLOCKING_RECORDS = 500
NONBLOCKING_CHUNKS = 16
RECORD_CHUNKS = 200
SEARCH_EMBEDS_RECORDS = 256
EMBEDDED_KEYWORDS = 200
EMBEDDED_DECLARED = 2_000
HOOK_SECONDS = 2.0
HOOK_INPUT_SECONDS = 0.5
HOOK_INPUT_BYTES = 32_000_000
HOOK_CATCH_UP_SECONDS = 600
GROUNDS_REREAD = 25
CLOCK_SKEW_SECONDS = 60.0
AGENT_SETTINGS_BYTES = 1_000_000
EVENT_FIELD_CHARACTERS = 2_000
REQUEST_BYTES = 10_000_000
REQUESTS_PER_MINUTE = 30_000
REQUEST_BODY_SECONDS = 60.0
SERVER_PROOF_SECONDS = 10.0
EVENT_POST_SECONDS = 15.0
EVENT_RETRY_SECONDS = (0.5, 2.0)
PROBE_SECONDS = 30.0

FOLLOWED_FOLDERS = 100_000
FOLLOWED_CACHE_BYTES = 64_000_000
LIKENESS_COMPARISONS = 20_000
SPARE_VECTORS = 5_000
GIT_SECONDS = 30.0
GIT_PATHS = 1_000

# A glob that is longer, or that stands for more alternatives, matches nothing.
GLOB_CHARACTERS = 4_096
GLOB_ALTERNATIVES = 256
GLOB_LIST_ALTERNATIVES = 2_000
SETTINGS_BYTES = 1_000_000
CHECKS_FILE_BYTES = 1_000_000
CHECKS = 2_000
CHECKS_FILE_GLOBS = 10_000
PATTERN_CHARACTERS = 10_000
# The size of RE2's program. A Unicode class such as \pL takes about 1,200.
PATTERN_INSTRUCTIONS = 30_000
# In front matter, a sidecar or a manifest, each alias counts as the text that it stands for.
YAML_REPEATED_CHARACTERS = 100_000
# Some markup takes the inline parser quadratic time, so a longer paragraph is given to it in pieces.
MARKDOWN_INLINE_CHARACTERS = 10_000
MARKDOWN_MISSING_CELLS = 10_000
# docutils reads slowly, and searches the rest of a paragraph for the end of each mark in it.
RST_CHARACTERS = 200_000
RST_SEARCHED_CHARACTERS = 50_000_000
# The value of an AsciiDoc attribute or a reStructuredText substitution, which may be used many times.
SUBSTITUTED_CHARACTERS = 300
RULE_FILE_GLOBS = 256
# A lead-in, a heading or a column's name is repeated in many rules, so its length is bounded.
RULE_LEAD_CHARACTERS = 1_000

# Of a larger change, only this much is compared with the decisions.
RELATED_FILES = 400
RELATED_LINES = 8_000
RELATED_WORDS = 8_000
RELATED_LINE_CHARACTERS = 300
RELATED_DECISION_CHARACTERS = 40_000
RELATED_RECORDED_DECISIONS = 1_000
MANIFEST_CHARACTERS = 5_000_000
PACKAGE_NAME_CHARACTERS = 500
# GitHub drops a step's summary of more than 1 MiB, so each list in it, and each text, is cut.
SUMMARY_ROWS = 100
SUMMARY_TEXT_CHARACTERS = 300
HOOK_CHECK_SECONDS = 8.0
HOOK_FILE_BYTES = 10_000_000
SESSION_DAYS = 7
LINE_CHARACTERS = 400
# A hook cuts an ADR to the first, and a rule, note or recorded decision only to the second.
HOOK_ADR_CHARACTERS = 460
HOOK_RULE_CHARACTERS = 1_200
HOOK_MODEL_SECONDS = 1.2
TRANSCRIPT_BYTES = 16_000_000

# `check` says that it did not read a larger file, and refuses a change whose files are larger together.
CHECKED_FILE_BYTES = 10_000_000
CHECKED_CHANGE_BYTES = 1_000_000_000
# A line that more of a change's deleted files have says nothing about which of them was renamed.
RENAME_CANDIDATES = 20

# Finding broken references: the longest line and source file that are read, and one look at history.
REFERENCE_LINE_CHARACTERS = 4_000
REFERENCE_CHARACTERS = 200
REFERENCE_SOURCE_BYTES = 2_000_000
REFERENCE_BATCH_FILES = 400
REFERENCE_HISTORY_SECONDS = 300.0
REFERENCE_REVISIONS = 8
REFERENCES_IN_LINE = 100

# Bootstrap's report goes without what the history has not given by then.
BOOTSTRAP_HISTORY_SECONDS = 30.0

# `dropped` reads a history in batches, and only the start of a long commit message.
DROPPED_BATCH_COMMITS = 250
DROPPED_GIT_SECONDS = 300.0
DROPPED_GIT_BYTES = 1_000_000_000
COMMIT_SUBJECT_CHARACTERS = 500
COMMIT_MESSAGE_CHARACTERS = 5_000
DROPPED_PARSED_PARTS = 10_000
# A manifest that loses this many dependencies at once, and nearly all that it had, declares them elsewhere.
DROPPED_AT_ONCE = 20

# What is looked at to tell whether a kept scan for broken references is still valid
WATCHED_BUILD_FILES = 100
WATCHED_NAMESAKES = 3
