SELECT date_trunc('hour', created_at)
           + CASE WHEN minute(created_at) < 30 THEN INTERVAL '0' MINUTE ELSE INTERVAL '30' MINUTE END AS start,
       count(*) AS total, avg(metrics.likes) AS avg_likes, avg(metrics.reposts) AS avg_reposts
FROM tweets
WHERE created_at IS NOT NULL
GROUP BY 1
ORDER BY 1;
