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
