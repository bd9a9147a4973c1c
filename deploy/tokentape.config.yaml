# What each replica of the "replicas" profile in docker-compose.yml is started with.
redis: redis://redis:6379
quiet: true
rateLimit:
  requests: 600
  concurrent: 100
