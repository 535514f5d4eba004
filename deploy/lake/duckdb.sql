-- First: SET VARIABLE lake = 's3://bucket/tweets';  (or a folder)
SET TimeZone = 'UTC';
CREATE OR REPLACE TEMPORARY VIEW lake_rows AS
SELECT * FROM read_parquet(getvariable('lake') || '/**/*.parquet', hive_partitioning = false);
