# A volunteer. Set APRIORI_URL and APRIORI_KEY in a file .env beside this one, then:
#   docker compose up -d cpu      or, with the NVIDIA Container Toolkit:      docker compose up -d cuda
name: apriori-home-volunteer

x-client: &client
  build: .
  init: true
  environment:
    APRIORI_URL: ${APRIORI_URL:?put the address of the project in .env}
    APRIORI_KEY: ${APRIORI_KEY:?put the key of your account in .env}
  volumes:
    - boinc:/home/volunteer
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 1m
  restart: unless-stopped

services:
  cpu:
    <<: *client
    profiles: [cpu]

  cuda:
    <<: *client
    profiles: [cuda]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu, compute, utility]

volumes:
  boinc: {}
