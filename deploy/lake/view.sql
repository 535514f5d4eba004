-- The latest copy of each tweet, unless it or the tweet that it reposts was deleted.
CREATE OR REPLACE TEMPORARY VIEW tweets AS
SELECT id, platform, kind, url, created_at, observed_at, lang, text, coalesce(truncated, false) AS truncated,
       author, referenced, metrics, hashtags, mentions, urls, geo, sentiment, entities, terms, model
FROM (
    SELECT *, row_number() OVER (
        PARTITION BY id
        ORDER BY type = 'delete' DESC, coalesce(truncated, false), observed_at DESC, written_at DESC
    ) AS place
    FROM lake_rows
) AS copies
LEFT JOIN (SELECT DISTINCT id AS deleted_id FROM lake_rows WHERE type = 'delete') AS deletions
    ON deleted_id = CASE WHEN kind = 'repost' THEN referenced.id END
WHERE place = 1 AND type = 'tweet' AND deleted_id IS NULL;
