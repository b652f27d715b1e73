# A team's server: PostgreSQL, the dashboard, and an HTTPS proxy in the profile "https".
# docs/server.md lists the settings for .env.
name: psr

services:
  db:
    image: postgres:18
    restart: unless-stopped
    command:
      - postgres
      - --shared_preload_libraries=auth_delay
      - --auth_delay.milliseconds=1000
      - --jit=off
      - --random_page_cost=1.1
      - --shared_buffers=256MB
      - --work_mem=32MB
      - --max_wal_size=2GB
    environment:
      POSTGRES_USER: psr
      POSTGRES_DB: psr
      POSTGRES_PASSWORD: ${PSR_OWNER_PASSWORD:?choose a long password, and put it in .env}
      POSTGRES_INITDB_ARGS: --auth=scram-sha-256 --encoding=UTF8 --locale=C
    ports:
      - ${PSR_DB_ADDRESS:-127.0.0.1}:${PSR_DB_PORT:-5432}:5432
    volumes:
      # The image refuses to start if this volume holds a cluster of an earlier major version.
      - data:/var/lib/postgresql
    shm_size: 256mb
    stop_grace_period: 2m
    healthcheck:
      # Through TCP, since the server that sets up a new volume answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=psr]
      interval: 5s
      start_period: 2m

  dashboard:
    build: .
    restart: unless-stopped
    init: true
    command:
      - psr
      - serve
      - --host=0.0.0.0
      - --port=8765
      - --logins
      - --allow-host=${PSR_HOST_NAME:-localhost}
    environment:
      PSR_DB: postgresql://psr@db/psr
      PGPASSWORD: ${PSR_OWNER_PASSWORD:?choose a long password, and put it in .env}
      # Only the proxy may state a client's address and scheme.
      FORWARDED_ALLOW_IPS: ${PSR_PROXY_NETWORK:-172.29.87}.10
    networks: [default, proxy]
    ports:
      - ${PSR_WEB_ADDRESS:-127.0.0.1}:${PSR_WEB_PORT:-8765}:8765
    volumes:
      - home:/home/psr
    depends_on:
      db:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen('http://localhost:8765/health', timeout=5)
      interval: 15s
      start_period: 5m

  proxy:
    profiles: [https]
    image: caddy:2
    restart: unless-stopped
    environment:
      PSR_HOST_NAME: ${PSR_HOST_NAME:-localhost}
      PSR_CADDY_OPTIONS: ${PSR_CADDY_OPTIONS:-}
    networks:
      proxy:
        ipv4_address: ${PSR_PROXY_NETWORK:-172.29.87}.10
    ports:
      - ${PSR_HTTPS_ADDRESS:-0.0.0.0}:80:80
      - ${PSR_HTTPS_ADDRESS:-0.0.0.0}:443:443
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [dashboard]

networks:
  proxy:
    ipam:
      config:
        # The proxy's fixed address is outside the range from which Docker assigns addresses.
        - subnet: ${PSR_PROXY_NETWORK:-172.29.87}.0/28
          ip_range: ${PSR_PROXY_NETWORK:-172.29.87}.0/29

volumes:
  data:
  home: # Scheduled backups, and the one that precedes each upgrade.
  certificates:
