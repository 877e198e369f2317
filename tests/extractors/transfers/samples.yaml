# An operator's arguments, and the lineage that follows from what its execute() does with them.
# Where there is a catalog, every table has the columns a and b.
connections:
  aws_default: {conn_type: aws, extra: {region_name: eu-west-1}}
  azure_data_lake_default: {conn_type: azure_data_lake, extra: {account_name: acme}}
  azure_gen2: {conn_type: adls, host: acme}
  azure_fileshare_default: {conn_type: azure_fileshare, login: acme}
  cassandra_default: {conn_type: cassandra, host: "c1,c2", schema: shop}
  exasol_default: {conn_type: exasol, host: exa, port: 8563, schema: shop}
  ftp_default: {conn_type: ftp, host: ftp}
  google_cloud_default: {conn_type: google_cloud_platform}
  hive_cli_default: {conn_type: hive_cli, host: hive}
  hiveserver2_default: {conn_type: hiveserver2, host: hive, schema: other}
  http_default: {conn_type: http, host: "https://bob:hunter2@api", port: 8443}
  mssql_default: {conn_type: mssql, host: ms, schema: shop}
  mysql_default: {conn_type: mysql, host: my, schema: shop}
  oracle_default: {conn_type: oracle, host: ora, login: shop, extra: {service_name: pdb}}
  postgres_default: {conn_type: postgres, host: pg, schema: shop}
  presto_default: {conn_type: presto, host: presto, schema: shop}
  redshift_default: {conn_type: redshift, host: c.x.eu-west-1.redshift.amazonaws.com, schema: shop}
  samba_default: {conn_type: samba, host: nas, schema: share}
  sftp_default: {conn_type: sftp, host: sftp, port: 2222}
  snowflake_default: {conn_type: snowflake, schema: raw, extra: {account: acme-dw, database: shop}}
  ssh_default: {conn_type: ssh, host: sftp}
  teradata_default: {conn_type: teradata, host: td, schema: shop}
  trino_default: {conn_type: trino, host: trino, schema: shop}
  vertica_default: {conn_type: vertica, host: vertica, port: 5433, schema: shop}
  wasb_default: {conn_type: wasb, login: acme, password: hunter2}

shared:
  - &sql SELECT a, b + 1 AS total FROM t
  - &named [a <- a, total <- b TRANSFORMATION]
  - &placed [a <- a, b <- b TRANSFORMATION]
  - &same [a <- a, b <- b]
  - &mysql mysql://my:3306 shop.t
  - &redshift redshift://c.eu-west-1:5439 shop.public.t
  - &hive hive://hive:10000 default.t
  - &bigquery bigquery proj.shop.t

# operator: a list of [arguments, inputs, outputs, edges]
operators:
  ADLSToGCSOperator:
    - [{src_adls: raw/a.csv, dest_gcs: "gs://b/in/", azure_data_lake_conn_id: azure_data_lake_default, file_system_name: fs, return_gcs_uris: true}, "adl://acme.azuredatalakestore.net /raw/a.csv", gs://b in/raw/a.csv]
    - [{src_adls: a.csv, dest_gcs: "gs://b/", azure_data_lake_conn_id: azure_gen2, file_system_name: fs, return_gcs_uris: true}, abfss://fs@acme.dfs.core.windows.net a.csv, gs://b a.csv]
  AzureBlobStorageToGCSOperator:
    - [{blob_name: a.csv, container_name: c, bucket_name: b, object_name: /in/a.csv, filename: x, gzip: false, unwrap_single: true}, wasbs://c@acme a.csv, gs://b in/a.csv]
  AzureBlobStorageToS3Operator:
    - [{container_name: c, prefix: raw/, dest_s3_key: "s3://b/in"}, wasbs://c@acme raw, s3://b in/raw]
  AzureBlobStorageToTeradataOperator:
    - [{blob_source_key: /az/acme.blob.core.windows.net/c/raw/, teradata_table: t}, wasbs://c@acme raw, teradata://td:1025 shop.t]
  AzureFileShareToGCSOperator:
    - [{share_name: s, directory_path: raw, dest_gcs: "gs://b/in/", return_gcs_uris: true}, https://acme.file.core.windows.net /s/raw, gs://b in]
  BigQueryToBigQueryOperator:
    - [{source_project_dataset_tables: [shop.t, "example.com:old:shop.t"], destination_project_dataset_table: "other:mart.t$2024"}, [bigquery example.com:old.shop.t, *bigquery], bigquery other.mart.t, *same]
  BigQueryToGCSOperator:
    - [{source_project_dataset_table: shop.t, project_id: billing, destination_cloud_storage_uris: ["gs://b/out/part-*.csv"]}, *bigquery, gs://b out, *same]
  BigQueryToMsSqlOperator:
    - [{source_project_dataset_table: ignored.shop.t, target_table_name: t, database: mart}, *bigquery, mssql://ms:1433 mart.dbo.t, *same]
  BigQueryToMySqlOperator:
    - [{dataset_table: shop.t, target_table_name: t, selected_fields: b}, *bigquery, *mysql, [b <- b]]
    - [{dataset_table: shop.t, target_table_name: t, selected_fields: [b, a]}, *bigquery, *mysql, [b <- a, a <- b]]
  BigQueryToPostgresOperator:
    - [{dataset_table: shop.t, target_table_name: mart.t}, *bigquery, postgres://pg:5432 shop.mart.t, *same]
  CassandraToGCSOperator:
    - [{cql: "SELECT a, b FROM t", bucket: b, filename: "out/{}.json"}, cassandra://c1:9042 shop.t, gs://b out, *same]
  CopyFromExternalStageToSnowflakeOperator:
    - [{table: t, stage: inbox, prefix: day/, files: [a.csv], file_format: csv}, s3://b stage/day/a.csv, snowflake://acme-dw SHOP.RAW.T, [A <- A, B <- B]]
    - [{table: t, schema: mart, database: dw, stage: inbox, columns_array: [b], file_format: csv}, s3://b stage, snowflake://acme-dw DW.MART.T, [B <- b]]
    - [{table: t, stage: inbox, file_format: parquet, copy_options: match_by_column_name = case_insensitive}, s3://b stage, snowflake://acme-dw SHOP.RAW.T]
    - [{table: t, stage: inbox, file_format: csv, validation_mode: VALIDATION_MODE = RETURN_ERRORS}, [], []]
  DynamoDBToS3Operator:
    - [{dynamodb_table_name: T, s3_bucket_name: b, s3_key_prefix: out/}, dynamodb://eu-west-1 T, s3://b out]
  ExasolToS3Operator:
    - [{query_or_table: *sql, key: "s3://b/a.csv"}, exasol://exa:8563 shop.t, s3://b a.csv, *named]
    - [{query_or_table: [mart, t], key: a.csv, bucket_name: b}, exasol://exa:8563 mart.t, s3://b a.csv]
  FTPFileTransmitOperator:
    - [{local_filepath: /l/a.csv, remote_filepath: /r/a.csv}, file /l/a.csv, file://ftp:21 /r/a.csv]
    - [{local_filepath: [/l/a.csv], remote_filepath: [a.csv], operation: get}, file://ftp:21 a.csv, file /l/a.csv]
  FTPToS3Operator:
    - [{ftp_path: /r/a.csv, s3_bucket: b, s3_key: a.csv}, file://ftp:21 /r/a.csv, s3://b a.csv]
    - [{ftp_path: /r/, s3_bucket: b, s3_key: in/, ftp_filenames: [a.csv], s3_filenames: [b.csv]}, file://ftp:21 /r/a.csv, s3://b in/b.csv]
  FileTransferOperator:
    - [{src: "s3://aws_default@b/a.csv", dst: "abfs://wasb_default@c/a.csv"}, s3://b a.csv, abfss://c@acme.dfs.core.windows.net a.csv]
  GCSFileTransformOperator:
    - [{source_bucket: b, source_object: a.csv, destination_bucket: c, transform_script: x}, gs://b a.csv, gs://c a.csv]
  GCSSynchronizeBucketsOperator:
    - [{source_bucket: b, destination_bucket: c, destination_object: copy/}, gs://b /, gs://c copy]
  GCSToAzureBlobStorageOperator:
    - [{gcs_bucket: b, prefix: raw/, container_name: c, blob_prefix: in}, gs://b raw, wasbs://c@acme in/raw]
  GCSToBigQueryOperator:
    - [{bucket: b, source_objects: a.csv, destination_project_dataset_table: shop.t}, gs://b a.csv, *bigquery, *same]
    - [{bucket: b, source_objects: [a.json], destination_project_dataset_table: shop.t, project_id: p, source_format: NEWLINE_DELIMITED_JSON, schema_fields: [{name: b}]}, gs://b a.json, *bigquery, [b <- b]]
    - [{bucket: b, source_objects: [a.parquet], destination_project_dataset_table: shop.t, source_format: PARQUET}, gs://b a.parquet, *bigquery]
    - [{bucket: b, source_objects: a.csv, destination_project_dataset_table: shop.t, extra_config: {sourceColumnMatch: NAME}}, gs://b a.csv, *bigquery]
  GCSToGCSOperator:
    - [{source_bucket: b, source_object: raw/a.csv, destination_object: old/}, gs://b raw/a.csv, gs://b old/a.csv]
    - [{source_bucket: b, source_objects: [raw/], destination_bucket: c}, gs://b raw, gs://c raw]
  GCSToGoogleDriveOperator:
    - [{source_bucket: b, source_object: a.csv}, gs://b a.csv, gdrive://root /a.csv]
  GCSToLocalFilesystemOperator:
    - [{bucket: b, object_name: a.csv, filename: /l/a.csv}, gs://b a.csv, file /l/a.csv]
  GCSToPrestoOperator:
    - [{source_bucket: b, source_object: a.csv, presto_table: t}, gs://b a.csv, presto://presto:8080 hive.shop.t, *same]
  GCSToS3Operator:
    - [{gcs_bucket: b, prefix: raw/, dest_s3_key: "s3://c/in/"}, gs://b raw, s3://c in/raw]
    - [{gcs_bucket: b, prefix: raw/, dest_s3_key: "s3://c/in/", flatten_structure: true, keep_directory_structure: false}, gs://b raw, s3://c in]
  GCSToSFTPOperator:
    - [{source_bucket: b, source_object: raw/a.csv, destination_path: /r}, gs://b raw/a.csv, file://sftp:22 /r/raw/a.csv]
    - [{source_bucket: b, source_object: raw/a.csv, destination_path: /r, keep_directory_structure: false}, gs://b raw/a.csv, file://sftp:22 /r/a.csv]
  GCSToTrinoOperator:
    - [{source_bucket: b, source_object: a.csv, trino_table: t, schema_fields: [b]}, gs://b a.csv, trino://trino:8080 hive.shop.t, [b <- b]]
    - [{source_bucket: b, source_object: a.csv, trino_table: t, schema_object: s.json}, gs://b a.csv, trino://trino:8080 hive.shop.t]
  GenericTransfer:
    - [{sql: *sql, source_conn_id: postgres_default, source_hook_params: {database: old}, destination_conn_id: mysql_default, destination_table: t}, postgres://pg:5432 old.public.t, *mysql, *placed]
  GoogleDriveToGCSOperator:
    - [{folder_id: F1, file_name: a.csv, bucket_name: b, object_name: a.csv}, gdrive://F1 /a.csv, gs://b a.csv]
  GoogleDriveToLocalOperator:
    - [{folder_id: F1, file_name: a.csv, output_file: /l/a.csv}, gdrive://F1 /a.csv, file /l/a.csv]
  HiveToDynamoDBOperator:
    - [{sql: *sql, schema: shop, table_name: T, table_keys: [a], region_name: us-east-2}, hive://hive:10000 shop.t, dynamodb://us-east-2 T, *named]
  HiveToMySqlOperator:
    - [{sql: *sql, mysql_table: t}, *hive, *mysql, *placed]
  HiveToSambaOperator:
    - [{hql: *sql, destination_filepath: a.csv}, *hive, smb://nas /share/a.csv, *named]
  HttpToGCSOperator:
    - [{endpoint: "/v1/a?key=hunter2", bucket_name: b, object_name: a.json}, https://api:8443 /v1/a, gs://b a.json]
  HttpToS3Operator:
    - [{s3_key: "s3://b/a.json"}, https://api:8443 /, s3://b a.json]
  LocalFilesystemToADLSOperator:
    - [{local_path: /l/a.csv, remote_path: a.csv}, file /l/a.csv, adl://acme.azuredatalakestore.net /a.csv]
  LocalFilesystemToGCSOperator:
    - [{src: [/l/a.csv, /l/b.csv], dst: in/, bucket: b}, [file /l/a.csv, file /l/b.csv], [gs://b in/a.csv, gs://b in/b.csv]]
  LocalFilesystemToGoogleDriveOperator:
    - [{local_paths: [/l/a.csv], drive_folder: in}, file /l/a.csv, gdrive://root /in/a.csv]
  LocalFilesystemToS3Operator:
    - [{filename: /l/a.csv, dest_bucket: b, dest_key: a.csv}, file /l/a.csv, s3://b a.csv]
  LocalFilesystemToWasbOperator:
    - [{file_path: /l/a.csv, container_name: c, blob_name: a.csv}, file /l/a.csv, wasbs://c@acme a.csv]
  MSSQLToGCSOperator:
    - [{sql: *sql, bucket: b, filename: a.json}, mssql://ms:1433 shop.dbo.t, gs://b a.json, *named]
  MsSqlToHiveOperator:
    - [{sql: *sql, hive_table: t, recreate: true}, mssql://ms:1433 shop.dbo.t, *hive, *named]
  MySQLToGCSOperator:
    - [{sql: "SELECT a, b, a AS c FROM t", bucket: b, filename: a.json, exclude_columns: [b]}, *mysql, gs://b a.json, [a <- a]]
  MySqlToHiveOperator:
    - [{sql: *sql, hive_table: t}, *mysql, *hive]
  OracleToAzureDataLakeOperator:
    - [{sql: SELECT a FROM t, oracle_conn_id: oracle_default, azure_data_lake_conn_id: azure_data_lake_default, azure_data_lake_path: in, filename: a.csv}, oracle://ora:1521 pdb.SHOP.T, adl://acme.azuredatalakestore.net /in/a.csv, [A <- A]]
  OracleToGCSOperator:
    - [{sql: SELECT a FROM t, bucket: b, filename: out/a.csv, partition_columns: [A]}, oracle://ora:1521 pdb.SHOP.T, gs://b out, [A <- A]]
  OracleToOracleOperator:
    - [{source_sql: SELECT a AS b FROM t, oracle_source_conn_id: oracle_default, oracle_destination_conn_id: oracle_default, destination_table: mart.t}, oracle://ora:1521 pdb.SHOP.T, oracle://ora:1521 pdb.MART.T, [B <- A]]
  PostgresToGCSOperator:
    - [{sql: *sql, bucket: b, filename: "out/part-{:03}.json"}, postgres://pg:5432 shop.public.t, gs://b out, *named]
  PrestoToGCSOperator:
    - [{sql: *sql, bucket: b, filename: a.json}, presto://presto:8080 hive.shop.t, gs://b a.json, *named]
  PrestoToMySqlOperator:
    - [{sql: *sql, mysql_table: t}, presto://presto:8080 hive.shop.t, *mysql, *placed]
  RedshiftToS3Operator:
    - [{schema: public, table: t, s3_bucket: b, s3_key: out/}, *redshift, s3://b out/t_, *same]
    - [{select_query: "SELECT a FROM t WHERE b = ''x''", s3_bucket: b, s3_key: out/, redshift_conn_id: aws_default, redshift_data_api_kwargs: {database: shop, cluster_identifier: c}}, *redshift, s3://b out, [a <- a]]
  S3CopyObjectOperator:
    - [{source_bucket_key: "s3://b/a.csv", dest_bucket_name: c, dest_bucket_key: /a.csv}, s3://b a.csv, s3://c a.csv]
  S3CopyPrefixOperator:
    - [{source_bucket_prefix: "s3://b/raw/", dest_bucket_prefix: "s3://c/in/"}, s3://b raw, s3://c in]
  S3FileTransformOperator:
    - [{source_s3_key: "s3://b/a.csv", dest_s3_key: "s3://b/b.csv"}, s3://b a.csv, s3://b b.csv]
  S3ToAzureBlobStorageOperator:
    - [{s3_bucket: b, s3_key: raw/a.csv, container_name: c, blob_prefix: in}, s3://b raw/a.csv, wasbs://c@acme in/a.csv]
  S3ToDynamoDBOperator:
    - [{s3_bucket: b, s3_key: raw/, dynamodb_table_name: T, dynamodb_key_schema: []}, s3://b raw, dynamodb://eu-west-1 T]
  S3ToFTPOperator:
    - [{s3_bucket: b, s3_key: raw/, s3_filenames: [a.csv], ftp_path: /r/}, s3://b raw/a.csv, file://ftp:21 /r/a.csv]
  S3ToGCSOperator:
    - [{bucket: b, prefix: raw/, dest_gcs: "gs://c/in/", return_gcs_uris: true}, s3://b raw, gs://c in/raw]
    - [{bucket: b, prefix: raw/, dest_gcs: "gs://c/in/", return_gcs_uris: true, apply_gcs_prefix: true}, s3://b raw, gs://c in]
  S3ToHiveOperator:
    - [{s3_key: "s3://b/a.csv", field_dict: {a: INT, b: INT}, hive_table: t}, s3://b a.csv, *hive, *same]
  S3ToMySqlOperator:
    - [{s3_source_key: "s3://b/a.csv", mysql_table: t, mysql_extra_options: "FIELDS TERMINATED BY '('"}, s3://b a.csv, *mysql, *same]
    - [{s3_source_key: "s3://b/a.csv", mysql_table: t, mysql_extra_options: "(b, @skip)"}, s3://b a.csv, *mysql]
  S3ToRedshiftOperator:
    - [{s3_bucket: b, s3_key: out/t_, table: t}, s3://b out/t_, *redshift, *same]
    - [{s3_bucket: b, s3_key: a.json, table: t, copy_options: ["FORMAT AS JSON 'auto'"]}, s3://b a.json, *redshift]
  S3ToSFTPOperator:
    - [{s3_bucket: b, s3_key: "s3://b/a.csv", sftp_path: /r/a.csv, sftp_remote_host: Other}, s3://b a.csv, file://other:22 /r/a.csv]
  S3ToSnowflakeOperator:
    - [{table: t, stage: inbox, s3_keys: [a.csv], file_format: csv}, s3://b stage/a.csv, snowflake://acme-dw SHOP.RAW.T, [A <- A, B <- B]]
    - [{table: t, schema: mart, s3_bucket: b, s3_key: a.csv}, s3://b a.csv, snowflake://acme-dw SHOP.MART.T, [A <- A, B <- B]]
  S3ToSqlOperator:
    - [{s3_bucket: b, s3_key: a.csv, table: t, parser: null, sql_conn_id: mysql_default}, s3://b a.csv, *mysql, *same]
  S3ToTeradataOperator:
    - [{s3_source_key: /s3/b.s3.amazonaws.com/raw/, teradata_table: t}, s3://b raw, teradata://td:1025 shop.t]
  SFTPOperator:
    - [{ssh_conn_id: sftp_default, local_filepath: /l/a.csv, remote_filepath: /r/a.csv, operation: GET}, file://sftp:2222 /r/a.csv, file /l/a.csv]
    - [{ssh_conn_id: sftp_default, remote_filepath: /r/a.csv, operation: delete}, [], []]
  SFTPToGCSOperator:
    - [{source_path: /r/a.csv, destination_bucket: "gs://b/"}, file://sftp:22 /r/a.csv, gs://b a.csv]
  SFTPToS3Operator:
    - [{sftp_path: /r/a.csv, s3_bucket: b, s3_key: a.csv}, file://sftp:22 /r/a.csv, s3://b a.csv]
  SFTPToWasbOperator:
    - [{sftp_source_path: /r/, container_name: c, blob_prefix: in/}, file://sftp:2222 /r, wasbs://c@acme in]
  SqlToS3Operator:
    - [{query: *sql, sql_conn_id: mysql_default, s3_bucket: b, s3_key: out/a, df_kwargs: {compression: gzip}}, *mysql, s3://b out/a.csv.gz, *named]
    - [{query: *sql, sql_conn_id: mysql_default, s3_bucket: b, s3_key: out/a.csv, max_rows_per_file: 9}, *mysql, s3://b out, *named]
    - [{query: *sql, sql_conn_id: mysql_default, s3_bucket: b, s3_key: a.csv, df_kwargs: {columns: [total], header: [sum]}}, *mysql, s3://b a.csv, [sum <- b TRANSFORMATION]]
  TeradataToTeradataOperator:
    - [{sql: SELECT a AS b FROM t, source_teradata_conn_id: teradata_default, dest_teradata_conn_id: teradata_default, destination_table: mart.t}, teradata://td:1025 shop.t, teradata://td:1025 mart.t, [b <- a]]
  TrinoToGCSOperator:
    - [{sql: *sql, bucket: b, filename: a.json}, trino://trino:8080 hive.shop.t, gs://b a.json, *named]
  TrinoToMySqlOperator:
    - [{sql: *sql, mysql_table: t, mysql_preoperator: TRUNCATE TABLE t}, trino://trino:8080 hive.shop.t, *mysql, *placed]
  VerticaToHiveOperator:
    - [{sql: *sql, hive_table: t, recreate: true}, vertica://vertica:5433 shop.t, *hive, *named]
  VerticaToMySqlOperator:
    - [{sql: SELECT a AS b FROM t, mysql_table: t}, vertica://vertica:5433 shop.t, *mysql, [b <- a]]
