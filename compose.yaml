# `docker compose up` shows made-up posts. `POSTS=real docker compose up` is another project, with its own volumes.
name: tweetpulse-${POSTS:-demo}

x-service: &service
  image: tweetpulse:0.1.0
  build: { context: ., dockerfile: deploy/Dockerfile }
  pull_policy: never
  restart: unless-stopped
  stop_grace_period: 60s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  depends_on:
    kafka: { condition: service_healthy }
    elasticsearch: { condition: service_healthy }
  healthcheck:
    test: [CMD, curl, -fs, "http://127.0.0.1:8080/readyz"]
    interval: 10s
    start_period: 30s

x-environment: &environment
  TWEETPULSE_KAFKA: kafka:19092
  TWEETPULSE_ELASTICSEARCH: http://elasticsearch:9200
  TWEETPULSE_LISTEN: 0.0.0.0:8080

# The ports are published on loopback only, and other sites' pages are kept out by their host name.
x-access: &access
  TWEETPULSE_PUBLIC_READ: "true"
  TWEETPULSE_ALLOW_HOST: localhost
  TWEETPULSE_TOKEN:

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:-tweetpulse}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:-tweetpulse-local}

services:
  ingest:
    <<: *service
    command: [tweets-ingest]
    env_file: deploy/compose/${POSTS:-demo}.env
    # Those without a value come from your shell, or from a file named .env.
    environment:
      <<: [*environment, *access]
      TWEETPULSE_TRACK:
      TWEETPULSE_LANG:
      TWEETPULSE_BLUESKY:
      TWEETPULSE_X_STREAM:
      TWEETPULSE_X_SEARCH:
      TWEETPULSE_EVERY:
      TWEETPULSE_X_TOKEN:
      TWEETPULSE_X_DAILY_BUDGET:
      TWEETPULSE_MASTODON:
      TWEETPULSE_MASTODON_TOKEN:
    ports: ["127.0.0.1:8081:8080"]
    volumes: ["ingest:/data"]

  processor:
    <<: *service
    command: [tweets-processor]
    environment: *environment

  collector:
    <<: *service
    command: [tweets-collector]
    environment: *environment

  api:
    <<: *service
    command: [tweets-api]
    environment:
      <<: [*environment, *access]
    ports: ["127.0.0.1:8080:8080"]

  lake:
    <<: *service
    profiles: [lake]
    command: [tweets-collector, --sink, lake]
    environment:
      <<: [*environment, *s3-keys]
      TWEETPULSE_LAKE: s3://tweetpulse/lake
      AWS_ENDPOINT_URL: http://s3:8333

  s3:
    profiles: [lake]
    image: chrislusf/seaweedfs:4.48
    command: [mini, -dir=/data, -admin.ui=false, -webdav=false, -master.telemetry=false]
    restart: unless-stopped
    environment:
      <<: *s3-keys
      S3_BUCKET: tweetpulse
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8333/healthz"]
      interval: 10s
      start_period: 30s

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      CLUSTER_ID: dHdlZXRwdWxzZS1sb2NhbA
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:19092,EXTERNAL://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,EXTERNAL://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,EXTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "localhost:19092", --list]
      interval: 20s
      timeout: 20s
      start_period: 60s

  elasticsearch:
    image: docker.elastic.co/elasticsearch/elasticsearch:8.19.20
    restart: unless-stopped
    environment:
      discovery.type: single-node
      xpack.security.enabled: "false"
      ES_JAVA_OPTS: -Xms1g -Xmx1g
    ports: ["127.0.0.1:9200:9200"]
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]
    healthcheck:
      test: [CMD, curl, -fs, "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow"]
      interval: 10s
      start_period: 120s

  kibana:
    image: docker.elastic.co/kibana/kibana:8.19.20
    restart: unless-stopped
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      TELEMETRY_OPTIN: "false"
    ports: ["127.0.0.1:5601:5601"]
    depends_on:
      elasticsearch: { condition: service_healthy }
    healthcheck:
      test: [CMD, curl, -fs, "http://127.0.0.1:5601/api/status"]
      interval: 10s
      start_period: 240s

  kibana-dashboards:
    image: docker.elastic.co/kibana/kibana:8.19.20
    restart: on-failure
    entrypoint: [sh, /kibana/import, "http://kibana:5601"]
    volumes: ["./kibana:/kibana:ro"]
    depends_on:
      kibana: { condition: service_healthy }

  akhq:
    image: tchiotludo/akhq:0.28.0
    restart: unless-stopped
    environment:
      MICRONAUT_CONFIG_FILES: /config/akhq.yml
    ports: ["127.0.0.1:8082:8080"]
    volumes: ["./akhq.yml:/config/akhq.yml:ro"]
    depends_on:
      kafka: { condition: service_healthy }
    healthcheck:
      test: [CMD, curl, -fs, "http://127.0.0.1:28081/health"]
      interval: 20s
      start_period: 60s

volumes:
  ingest:
  kafka:
  elasticsearch:
  s3:
