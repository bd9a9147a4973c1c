providers:
  acme:
    extends: openai
    upstream: https://api.acme.test
    hosts: ["*.eu.acme.test", "odd.acme.test:8443"]
  claude:
    extends: anthropic
    upstream: https://gateway.acme.test/claude
  bedrock:
    hosts: [bedrock.acme.test]
  gemini:
    hosts: [gemini.acme.test]
allowHosts: ["*.allowed.test"]
