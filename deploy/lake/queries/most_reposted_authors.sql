-- For each author, the sum of the highest repost count that we saw for each of their tweets.
WITH sightings AS (
    SELECT referenced.author_handle AS handle, referenced.id AS original, referenced.reposts AS reposts
    FROM tweets WHERE kind = 'repost'
    UNION ALL
    SELECT author.handle, id, metrics.reposts FROM tweets WHERE kind <> 'repost' AND metrics.reposts > 0
), originals AS (
    SELECT handle, max(reposts) AS reposts
    FROM sightings
    WHERE handle IS NOT NULL AND original IS NOT NULL AND reposts IS NOT NULL
    GROUP BY handle, original
)
SELECT handle, reposts, tweets
FROM (SELECT min(handle) AS handle, sum(reposts) AS reposts, count(*) AS tweets FROM originals GROUP BY lower(handle)) AS authors
ORDER BY reposts DESC, lower(handle)
LIMIT 10;
