-- Replicas search this, where a lone server scans `entries` in memory. `words` are hashed terms.
CREATE EXTENSION IF NOT EXISTS vector;
CREATE TABLE passages (
    document TEXT NOT NULL REFERENCES documents (id) ON DELETE CASCADE,
    number BIGINT NOT NULL,
    collection TEXT NOT NULL,
    embedder TEXT NOT NULL,
    words tsvector NOT NULL,
    embedding halfvec,
    PRIMARY KEY (document, number)
);
CREATE INDEX passages_by_collection ON passages (collection);
CREATE INDEX passages_by_words ON passages USING gin (words);
-- The default embedders give 384 numbers. Vectors of another length are scanned.
CREATE INDEX passages_by_meaning ON passages USING hnsw ((embedding::halfvec(384)) halfvec_cosine_ops)
    WHERE vector_dims(embedding) = 384;
