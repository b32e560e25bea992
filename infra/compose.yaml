# Two nodes, Redis, PostgreSQL, S3 storage, a proxy with TLS, Prometheus and Grafana.
# Only the proxy is published beyond loopback.
name: trunkline

x-node: &node
  build:
    context: ..
    dockerfile: infra/Dockerfile
    args:
      MODELS: ${MODELS:-silero-vad}
  env_file: .env
  environment:
    PUBLIC_URL: ${PUBLIC_URL:?copy .env.example to .env and fill it in}
    TRUNKLINE_ADMIN_TOKEN: ${TRUNKLINE_ADMIN_TOKEN:?set it in .env}
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379
    DATABASE_URL: postgres://trunkline:${POSTGRES_PASSWORD:?set it in .env}@postgres/trunkline
    S3_ENDPOINT: http://storage:8333
  # Stopping goes in the reverse order, so that a drain still has its proxy and its stores.
  depends_on: [redis, postgres, storage, proxy]
  restart: unless-stopped
  # Longer than drainTimeoutMs. Docker's own 10 s would cut calls off.
  stop_grace_period: 61m
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  ulimits: { nofile: 65536 }

services:
  node1:
    <<: *node
    ports: ["127.0.0.1:9091:9090"]
    volumes: ["./agents:/opt/trunkline/agents:ro", "node1:/var/lib/trunkline"]

  node2:
    <<: *node
    ports: ["127.0.0.1:9092:9090"]
    volumes: ["./agents:/opt/trunkline/agents:ro", "node2:/var/lib/trunkline"]

  redis:
    image: redis:7.4
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD}"]
    restart: unless-stopped
    volumes: ["redis:/data"]

  postgres:
    image: postgres:17
    environment: { POSTGRES_USER: trunkline, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD}" }
    restart: unless-stopped
    volumes: ["postgres:/var/lib/postgresql/data"]

  storage:
    image: chrislusf/seaweedfs:4.18
    # SeaweedFS's other ports have no password, so only its S3 port leaves the container. The first upload makes the bucket.
    command:
      [
        server,
        -dir=/data,
        -ip=127.0.0.1,
        -ip.bind=127.0.0.1,
        -master.telemetry=false,
        -master.volumeSizeLimitMB=1024,
        -volume.max=0,
        -s3,
        -s3.ip.bind=0.0.0.0,
        -s3.port.iceberg=0,
      ]
    environment:
      AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?set it in .env}
      AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?set it in .env}
    restart: unless-stopped
    volumes: ["storage:/data"]

  proxy:
    image: haproxy:3.2
    restart: unless-stopped
    ports: ["443:8443"]
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
      - ${CERTIFICATE_FILE:?set it in .env}:/etc/haproxy/site.pem:ro

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./monitoring/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/trunkline.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./monitoring/grafana-datasource.yaml:/etc/grafana/provisioning/datasources/trunkline.yaml:ro
      - ./monitoring/grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/trunkline.yaml:ro
      - ./monitoring/dashboard.json:/etc/grafana/dashboards/trunkline.json:ro
      - grafana:/var/lib/grafana

volumes:
  node1:
  node2:
  redis:
  postgres:
  storage:
  prometheus:
  grafana:
