"""The decision records and instruction files of this checkout, laid over the ledger.

`tree` lists the files, `documents` reads them, `identity` gives what they say its IRIs, and `building`
makes an `overlay` of records from that. `freshness` knows when to build again, and `view` is what
answers are read from. None of it writes to the ledger.
"""
