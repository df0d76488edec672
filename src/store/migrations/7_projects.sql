-- A project is a collection with instructions, filters and threads. The files of one that is `apart` are searched only
-- by the questions that are asked in it.
ALTER TABLE collections ADD COLUMN instructions TEXT NOT NULL DEFAULT '';
ALTER TABLE collections ADD COLUMN filters TEXT NOT NULL DEFAULT '{}';
ALTER TABLE collections ADD COLUMN apart BIGINT NOT NULL DEFAULT 0;

-- A saved set was a project with filters alone.
INSERT INTO collections (id, owner, name, filters, apart)
    SELECT lower(hex(randomblob(16))), owner, name, scope, 1 FROM saved_sets;
DROP TABLE saved_sets;

-- No foreign key, because a private thread is in another database than its project.
ALTER TABLE threads ADD COLUMN project TEXT;
ALTER TABLE threads ADD COLUMN pinned BIGINT NOT NULL DEFAULT 0;
CREATE INDEX threads_by_project ON threads (project, updated) WHERE project IS NOT NULL;
CREATE INDEX threads_pinned ON threads (owner, updated) WHERE pinned = 1;

ALTER TABLE instructions RENAME TO preferences;
ALTER TABLE preferences RENAME COLUMN text TO instructions;
ALTER TABLE preferences ADD COLUMN pictures BIGINT NOT NULL DEFAULT 1;
