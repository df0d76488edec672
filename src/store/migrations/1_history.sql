-- Times are microseconds since 1970. `words` is folded text for searching.
CREATE TABLE threads (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    title TEXT NOT NULL,
    words TEXT NOT NULL,
    updated BIGINT NOT NULL,
    share TEXT UNIQUE,
    shared BIGINT
);
CREATE INDEX threads_by_owner ON threads (owner, updated);
CREATE INDEX threads_by_age ON threads (updated);

-- Answers at one position are versions of one turn. `answer` is null while it is being written.
CREATE TABLE answers (
    id TEXT PRIMARY KEY,
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    position BIGINT NOT NULL,
    asked BIGINT NOT NULL,
    beat BIGINT,
    must_stop BIGINT NOT NULL DEFAULT 0,
    suggested BIGINT NOT NULL DEFAULT 0,
    words TEXT NOT NULL,
    question TEXT NOT NULL,
    answer TEXT
);
CREATE INDEX answers_by_thread ON answers (thread, position, asked);
CREATE INDEX answers_being_written ON answers (beat) WHERE beat IS NOT NULL;

-- Batches of the events of an answer that is being written. `first` counts the events before the batch.
CREATE TABLE events (
    answer TEXT NOT NULL REFERENCES answers (id) ON DELETE CASCADE,
    first BIGINT NOT NULL,
    batch TEXT NOT NULL,
    PRIMARY KEY (answer, first)
);

-- Each source as it was read: JSON, packed with Zstandard.
CREATE TABLE pages (
    thread TEXT NOT NULL REFERENCES threads (id) ON DELETE CASCADE,
    hash TEXT NOT NULL,
    page BLOB NOT NULL,
    PRIMARY KEY (thread, hash)
);

CREATE TABLE instructions (
    owner TEXT PRIMARY KEY,
    text TEXT NOT NULL
);

CREATE TABLE saved_sets (
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    scope TEXT NOT NULL,
    PRIMARY KEY (owner, name)
);
