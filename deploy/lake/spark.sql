-- First: SET lake = s3a://bucket/tweets;  (or a folder)
SET TIME ZONE 'UTC';
CREATE OR REPLACE TEMPORARY VIEW lake_rows USING parquet
OPTIONS (path '${lake}', recursiveFileLookup 'true', pathGlobFilter '*.parquet');
