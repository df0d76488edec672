-- The title that a share link shows, which is the one that the thread had when it was shared.
ALTER TABLE threads ADD COLUMN shared_title TEXT;
UPDATE threads SET shared_title = title WHERE share IS NOT NULL;
