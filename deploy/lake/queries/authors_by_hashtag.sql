-- Authors with over 500 followers who used a hashtag in a window of time. Change the three values.
SELECT handle, followers, tweets
FROM (
    SELECT min(author.handle) AS handle, max(author.followers) AS followers, count(*) AS tweets
    FROM tweets
    WHERE author.handle IS NOT NULL AND author.followers > 500
      AND array_contains(hashtags, 'covid')
      AND created_at >= TIMESTAMP '2021-03-05 12:00:00'
      AND created_at < TIMESTAMP '2021-03-05 18:00:00'
    GROUP BY lower(author.handle)
) AS authors
ORDER BY followers DESC, lower(handle);
