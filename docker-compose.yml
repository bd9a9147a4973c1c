x-tokentape: &tokentape
  build: .
  read_only: true
  cap_drop: [ALL]
  healthcheck:
    test:
      [
        CMD,
        node,
        -e,
        "fetch('http://127.0.0.1:8273/_tokentape/health').then((r) => process.exit(r.ok ? 0 : 1))",
      ]
    interval: 5s
    timeout: 3s

x-replica: &replica
  <<: *tokentape
  profiles: [replicas]
  command: serve --host 0.0.0.0
  user: node
  environment:
    TOKENTAPE_TOKEN: ${TOKENTAPE_TOKEN:-}
  volumes:
    - ./cassettes:/data/cassettes:ro
    - ./deploy/tokentape.config.yaml:/data/tokentape.config.yaml:ro
  depends_on:
    redis: { condition: service_healthy }

services:
  replay:
    <<: *tokentape
    command: serve --host 0.0.0.0
    user: node
    environment:
      TOKENTAPE_TOKEN: ${TOKENTAPE_TOKEN:-}
    ports: ["127.0.0.1:8273:8273"]
    volumes: ["./cassettes:/data/cassettes:ro"]

  record:
    <<: *tokentape
    profiles: [record]
    command: record ${TOKENTAPE_RECORD:-leiolai avey openai anthropic} --host 0.0.0.0
    # Whoever owns ./cassettes, so that the recorder may write there.
    user: ${TOKENTAPE_USER:-1000:1000}
    environment:
      TOKENTAPE_TOKEN: ${TOKENTAPE_TOKEN:-}
      LEIOLAI_API_KEY: ${LEIOLAI_API_KEY:-}
      AVEY_API_KEY: ${AVEY_API_KEY:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
    ports: ["127.0.0.1:8274:8273"]
    volumes: ["./cassettes:/data/cassettes"]

  balancer:
    image: nginx:stable-alpine
    profiles: [replicas]
    user: nginx
    read_only: true
    cap_drop: [ALL]
    tmpfs: [/tmp]
    ports: ["127.0.0.1:8275:8273"]
    volumes: ["./deploy/nginx.conf:/etc/nginx/nginx.conf:ro"]
    depends_on:
      replica-1: { condition: service_healthy }
      replica-2: { condition: service_healthy }
      replica-3: { condition: service_healthy }

  replica-1: *replica
  replica-2: *replica
  replica-3: *replica

  redis:
    image: redis:7-alpine
    profiles: [replicas]
    command: [redis-server, --save, ""]
    user: redis
    read_only: true
    cap_drop: [ALL]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
