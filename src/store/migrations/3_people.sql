-- `subject` is who an OpenID provider or a proxy says that they are. `password` is an Argon2 hash.
CREATE TABLE users (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    subject TEXT UNIQUE,
    password TEXT,
    admin BIGINT NOT NULL,
    disabled BIGINT NOT NULL DEFAULT 0,
    created BIGINT NOT NULL
);

CREATE TABLE memberships (
    member TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    team TEXT NOT NULL,
    PRIMARY KEY (member, team)
);

-- Sessions, which expire, and API tokens, which have a name. Only the SHA-256 of each secret is kept.
CREATE TABLE credentials (
    hash TEXT PRIMARY KEY,
    member TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    name TEXT,
    created BIGINT NOT NULL,
    expires BIGINT
);
CREATE INDEX credentials_by_member ON credentials (member);

-- Who may search a collection besides its owner: `everyone`, `user:ID` or `group:NAME`.
CREATE TABLE grants (
    collection TEXT NOT NULL REFERENCES collections (id) ON DELETE CASCADE,
    grantee TEXT NOT NULL,
    PRIMARY KEY (collection, grantee)
);

-- Rate limits.
CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    tally BIGINT NOT NULL,
    expires BIGINT NOT NULL
);

-- `day` counts days since 1970, in UTC.
CREATE TABLE spending (
    owner TEXT NOT NULL,
    day BIGINT NOT NULL,
    questions BIGINT NOT NULL,
    tokens BIGINT NOT NULL,
    PRIMARY KEY (owner, day)
);
