# Coldgate with MySQL, a sample table and an S3 server, to try it out. See docs/install.md.
name: coldgate

services:
  mysql:
    image: mysql:8.4
    environment:
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?choose a password for MySQL's root}
      MYSQL_DATABASE: app
      MYSQL_USER: coldgate
      MYSQL_PASSWORD: ${COLDGATE_PASSWORD:?choose a password for Coldgate's account}
    volumes:
      - mysql:/var/lib/mysql
      - ./grants.sql:/docker-entrypoint-initdb.d/1-grants.sql:ro
      - ../gateway/src/main/resources/history.sql:/docker-entrypoint-initdb.d/2-history.sql:ro
    healthcheck:
      # Over TCP, which the server does not offer until those scripts have run.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
      interval: 2s
      retries: 90

  s3:
    build: {context: .., dockerfile: docker/Dockerfile, target: s3}
    command:
      - java
      - -Ds3proxy.credential=${S3_SECRET:?choose a secret key for the S3 server}
      - -cp
      - /opt/s3proxy/*
      - org.gaul.s3proxy.Main
      - --properties
      - /etc/s3proxy.properties
    volumes:
      - s3:/data
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/9000"]
      interval: 2s
      retries: 30

  coldgate:
    build: {context: .., dockerfile: docker/Dockerfile, target: coldgate}
    depends_on:
      mysql: {condition: service_healthy}
      s3: {condition: service_healthy}
    environment:
      COLDGATE_PASSWORD: ${COLDGATE_PASSWORD}
      AWS_ACCESS_KEY_ID: coldgate
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET}
      AWS_EC2_METADATA_DISABLED: "true"
    ports:
      - 127.0.0.1:3307:3307
      - 127.0.0.1:9307:9307
    volumes:
      - ./coldgate.yaml:/etc/coldgate/coldgate.yaml:ro
    restart: unless-stopped
    # Longer than drain_time.
    stop_grace_period: 30s

volumes:
  mysql:
  s3:
