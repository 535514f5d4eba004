SELECT handle, followers, tweets
FROM (
    SELECT min(author.handle) AS handle, max(author.followers) AS followers, count(*) AS tweets
    FROM tweets
    WHERE author.handle IS NOT NULL
    GROUP BY lower(author.handle)
) AS authors
ORDER BY followers DESC NULLS LAST, lower(handle)
LIMIT 10;
