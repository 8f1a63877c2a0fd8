# Two replicas behind nginx: `PUBLIC_URL=https://example.org/dtree docker compose up`. See docs/hosting.md.
x-replica: &replica
  build: .
  restart: unless-stopped
  environment:
    PUBLIC_URL: ${PUBLIC_URL:-http://localhost:8080}

services:
  replica-1: *replica
  replica-2: *replica
  nginx:
    image: nginx:stable
    restart: unless-stopped
    depends_on: [replica-1, replica-2]
    ports:
      - ${LISTEN_ADDRESS:-127.0.0.1}:8080:8080
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
