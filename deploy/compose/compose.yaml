# A whole production install on one machine. See docs/production.md.
name: sandwatch

x-node: &node
  image: sandwatch
  pull_policy: never
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  volumes: ["keys:/etc/sandwatch/keys:ro"]
  # Any other SANDWATCH_* setting goes in this file.
  env_file: [{path: sandwatch.env, required: false}]
  environment:
    SANDWATCH_PUBLIC_URL: ${SANDWATCH_PUBLIC_URL:?set it in .env}
    # No TLS, as the database is on this file's own network and publishes no port.
    SANDWATCH_DATABASE_URL: postgresql://sandwatch:${POSTGRES_PASSWORD:?set it in .env}@postgres/sandwatch?sslmode=disable
    SANDWATCH_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0
    SANDWATCH_KEYS_DIR: /etc/sandwatch/keys
    SANDWATCH_TRUSTED_PROXIES: 172.30.71.10
  depends_on:
    keys: {condition: service_completed_successfully}
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

x-web: &web
  <<: *node
  command: [web, --host, 0.0.0.0, --port, "8000"]
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
    start_period: 60s

services:
  proxy:
    image: nginx:stable
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    volumes:
      - ../nginx/nginx.conf:/etc/nginx/nginx.conf:ro
      - ./web-nodes.conf:/etc/nginx/web-nodes.conf:ro
      - ./tls:/etc/nginx/tls:ro
    networks: {default: {ipv4_address: 172.30.71.10}}

  # Fixed addresses, since nginx looks names up only when it starts.
  web-1:
    <<: *web
    networks: {default: {ipv4_address: 172.30.71.11}}
  web-2:
    <<: *web
    networks: {default: {ipv4_address: 172.30.71.12}}

  worker:
    <<: *node
    command: [worker]
    deploy: {replicas: 2}
    stop_grace_period: 60s

  beat:
    <<: *node
    command: [beat]
    deploy: {replicas: 2}

  keys:
    image: sandwatch
    build: {context: ../.., dockerfile: deploy/container/Dockerfile}
    command: [keys, create, --if-missing, /etc/sandwatch/keys]
    network_mode: none
    volumes: ["keys:/etc/sandwatch/keys"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    command:
      - postgres
      - --max_connections=250
      # A node that vanishes inside a transaction must not keep its locks for hours.
      - --tcp_keepalives_idle=10
      - --tcp_keepalives_interval=5
      - --tcp_keepalives_count=3
    shm_size: 256m
    environment:
      POSTGRES_USER: sandwatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sandwatch]
      interval: 5s
      start_period: 60s

  # It holds nothing that must last.
  redis:
    image: redis:7
    restart: unless-stopped
    command:
      [redis-server, --save, "", --maxmemory, 64mb, --maxmemory-policy, allkeys-lru,
       --requirepass, "${REDIS_PASSWORD:?set it in .env}"]

networks:
  default:
    ipam:
      config: [{subnet: 172.30.71.0/24, ip_range: 172.30.71.128/25}]

volumes:
  keys:
  postgres:
