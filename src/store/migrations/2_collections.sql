-- One with a `folder` mirrors it, and one with a `thread` holds that thread's attachments.
-- `version` counts changes to its documents, and `removed` is the version at which one last went.
CREATE TABLE collections (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    folder TEXT,
    thread TEXT UNIQUE REFERENCES threads (id) ON DELETE CASCADE,
    local_only BIGINT NOT NULL DEFAULT 0,
    multilingual BIGINT NOT NULL DEFAULT 0,
    version BIGINT NOT NULL DEFAULT 0,
    removed BIGINT NOT NULL DEFAULT 0,
    problem TEXT
);
CREATE INDEX collections_by_owner ON collections (owner);

-- `stamp` changes with the file and with the index's format. `pending` counts passages yet to be embedded.
CREATE TABLE documents (
    id TEXT PRIMARY KEY,
    collection TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    path TEXT NOT NULL,
    stamp TEXT NOT NULL,
    added BIGINT NOT NULL,
    version BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    english BIGINT NOT NULL,
    embedder TEXT NOT NULL,
    passages BIGINT NOT NULL,
    pending BIGINT NOT NULL,
    error TEXT,
    UNIQUE (collection, path)
);
CREATE INDEX documents_by_version ON documents (collection, version);
CREATE INDEX documents_pending ON documents (english, added) WHERE pending > 0;

-- Derived from the file, so both can be made again: each passage's terms and vector, and the chunked text.
CREATE TABLE entries (
    document TEXT PRIMARY KEY REFERENCES documents (id) ON DELETE CASCADE,
    entries BLOB NOT NULL
);
CREATE TABLE contents (
    document TEXT PRIMARY KEY REFERENCES documents (id) ON DELETE CASCADE,
    content BLOB NOT NULL
);

CREATE TABLE uploads (
    document TEXT PRIMARY KEY REFERENCES documents (id) ON DELETE CASCADE,
    file BLOB NOT NULL
);
