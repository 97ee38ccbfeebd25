name: refclass

services:
  refclass:
    build: .
    environment:
      REFCLASS_API_KEYS: ${REFCLASS_API_KEYS:?set it to name:admin:secret, with a long random secret}
    # Other REFCLASS_* settings go in this file.
    env_file:
      - path: .env
        required: false
    ports:
      # Plain HTTP stays on this machine unless you say otherwise. See docs/deployment.md for TLS.
      - ${REFCLASS_PUBLISH:-127.0.0.1:8000}:8000
    volumes:
      - models_store:/data
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

volumes:
  models_store:
