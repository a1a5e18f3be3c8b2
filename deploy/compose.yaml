# The coordinator's machine, with a simulated enclave. First, in this folder:
#   docker compose run --rm --no-deps keys identity host
#   docker compose run --rm --no-deps --entrypoint cat keys host.pub > host.pub
# Then put the job here as job.toml, and run: docker compose up
x-kanhe: &kanhe
  build: { context: .., dockerfile: deploy/Dockerfile }
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  keys:
    <<: *kanhe
    profiles: [setup]
    network_mode: none
    volumes: ["state:/var/lib/kanhe"]
  enclave:
    <<: *kanhe
    command: enclave --listen 0.0.0.0:7444 --log-json
    networks: [inside]
    restart: unless-stopped
  coordinator:
    <<: *kanhe
    command: coordinator /job.toml --listen 0.0.0.0:7443 --enclave enclave:7444 --log-json
    ports: ["7443:7443"]
    networks: [inside, default]
    volumes: ["state:/var/lib/kanhe", "./job.toml:/job.toml:ro"]
    restart: on-failure:5

networks:
  inside: { internal: true }
volumes:
  state:
