# Needs the NVIDIA Container Toolkit. docs/operations.md has the steps.
name: perfbot
services:
  perfbot:
    build:
      context: ../..
      dockerfile: deploy/container/Dockerfile
      args:
        VERSION: ${PERFBOT_VERSION:-}
    restart: unless-stopped
    init: true
    stop_grace_period: 2m
    # `listen` then means what it does on the host: loopback, by default.
    network_mode: host
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Builds run programs from /tmp.
    tmpfs: ["/tmp:exec,mode=1777"]
    volumes:
      - home:/var/lib/perfbot
      - /etc/perfbot:/etc/perfbot:ro
      # The host's lock, so that a measurement outside never overlaps one inside.
      - /dev/shm:/dev/shm
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
volumes:
  home:
