# Every interface of the container; compose.yaml publishes the ports on loopback alone.
listen: 0.0.0.0:3307
monitor: 0.0.0.0:9307
archive: s3://coldgate/archive
s3: {endpoint: "http://s3:9000", region: us-east-1, path_style: true}
shards:
  main: {host: mysql, user: coldgate, password: "${COLDGATE_PASSWORD}"}
tables:
  app.action_log:
    archive_when: created_at < '2025-07-01'
    tenant: base_id
