# Opens Redis to test hosts over TLS. Copy to docker-compose.override.yml.
# ./redis-tls holds the certificate and its key, readable by the image's redis user (uid 999).
services:
  redis:
    command:
      [
        --appendonly, "yes", --save, "",
        --tls-port, "6380", --tls-auth-clients, "no",
        --tls-cert-file, /tls/fullchain.pem, --tls-key-file, /tls/privkey.pem,
      ]
    ports: ["6380:6380"]
    volumes: ["./redis-tls:/tls:ro"]
